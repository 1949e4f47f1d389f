// What the host and the two kernels of an accuracy check agree on. The expression's kernel leaves its results in the
// buffer. The reference's, which is compiled without the request's flags, compares them with its own.
#ifndef OPCLOCK_ACCURACY_PROTOCOL_H
#define OPCLOCK_ACCURACY_PROTOCOL_H

#include "accuracy_inputs.h"

namespace opclock::accuracy {

/// Input `i` always goes to thread `i % block_threads` of a block.
constexpr unsigned block_threads = 256;
/// In all of the operands together, and in a result.
constexpr unsigned max_parts = 96;
constexpr unsigned profile_bins = 128;

enum class Supply : unsigned {
  /// The initialiser's value in the kernel's own module, as an address needs.
  own,
  /// The initialiser's value in the expression's module, since the flags may change it.
  kept,
  varied,
};

struct Domain {
  Range range;
  Supply supply = Supply::own;
  /// Among the parts that vary.
  unsigned position = 0;
};

/// Sorts the first part that varies into bins: of equal width if `per_unit` is set, and otherwise by its key.
struct Binning {
  double low = 0;
  double per_unit = 0;
  unsigned shift = 0;
};

enum class Task : unsigned {
  /// Runs the setup, and fills in the layout and the kept values.
  prepare,
  check,
  /// A check that also writes down input `shown`.
  show,
};

struct Arguments {
  Task task = Task::prepare;
  unsigned setup_in_each_block = 0;
  unsigned exhaustive = 0;
  /// This launch's inputs. `first` is a multiple of `block_threads`.
  unsigned first = 0;
  unsigned count = 0;
  unsigned shown = 0;
  Binning binning;
  Domain domains[max_parts];
  /// The expression's result, whose type the reference's module does not know.
  Format results[max_parts];
};
static_assert(sizeof(Arguments) <= 4000);

struct OperandPart {
  Format format;
  unsigned char operand = 0;
  unsigned char is_const = 0;
};

/// A module's types. The counts may be above `max_parts`.
struct Layout {
  unsigned operand_parts = 0;
  unsigned result_parts = 0;
  OperandPart operands[max_parts];
  Format results[max_parts];
};

/// A size in the upper half, and the complement of an input's index in the lower, so that the greatest record is that
/// of the first input with the greatest size. Zero if there is none.
using Record = Bits;
enum Extreme : unsigned char { worst_ulp, worst_absolute, worst_relative, first_difference, extremes };
enum Counter : unsigned char { differing, nan_mismatches, infinity_mismatches, zero_sign_mismatches, counters };

/// What the launches of one job found.
struct Tally {
  Record records[extremes] = {};
  Bits counts[counters] = {};
  /// One more than the upper half of each bin's largest error in ULPs; zero if it had no finite result.
  unsigned bins[profile_bins] = {};
  Bits start_ns = 0;
  Bits end_ns = 0;
};

struct Example {
  Bits operands[max_parts] = {};
  Bits got[max_parts] = {};
  Bits expected[max_parts] = {};
};

/// The part of the buffer that the host reads.
struct Header {
  Tally tally;
  Layout expression;
  Layout reference;
  Example example;
};

/// The expression's results follow: for each of their 32-bit words, `Arguments::count` values.
struct alignas(256) Buffer {
  Header header;
  Bits kept[max_parts][block_threads];
};

}  // namespace opclock::accuracy

#endif
