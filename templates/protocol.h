// What the host and the kernels agree on. Compiled by both, so it includes nothing.
#ifndef OPCLOCK_PROTOCOL_H
#define OPCLOCK_PROTOCOL_H

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no std::array.
namespace opclock::protocol {

constexpr unsigned max_threads = 1024;
constexpr unsigned max_operands = 15;
constexpr unsigned result_index = max_operands;
/// Registers' worth of data in one operand or result.
constexpr unsigned max_words = 64;
constexpr unsigned max_passes = 96;
constexpr unsigned max_leaves = 512;
/// Where the slots begin, after the Buffer.
constexpr unsigned slots_start = 0x8000;

/// Performance-monitor events, used as marks in the code: around the timed loop, and before an evaluation.
constexpr unsigned loop_start_event = 13;
constexpr unsigned loop_end_event = 14;
constexpr unsigned fence_event = 15;

/// Values that stand in for an operand's own when a run looks for value-dependent cost.
enum class ValueClass : unsigned { own, zero, tiny, huge, infinite, nan, negative, narrow, wide };

/// Every kernel is `kernel(Buffer*, Arguments)`. The compiler cannot see these values, which is why some exist.
struct Arguments {
  /// The timed loop's trip count starts here and doubles until a pass takes `target_cycles`.
  unsigned trips = 1;
  unsigned target_cycles = 0;
  /// How many passes of that length to take.
  unsigned samples = 0;
  /// Cycles to spend in the loop before any pass counts, to fill caches.
  unsigned warm_cycles = 0;
  /// With this selector, PRMT returns its first input.
  unsigned keep_first = 0x3210;
  /// Hidden from the compiler, so that the offsets in the SASS are those of the slots alone.
  unsigned slots_offset = slots_start;
  unsigned always[3] = {1, 1, 1};
  /// Whether every block runs the setup, or only the first.
  unsigned setup_in_each_block = 1;
  unsigned probe_operand = 0;
  ValueClass probe_class = ValueClass::own;
};

/// One pass of the timed loop: from the latest warp's start to the latest warp's end. SM cycles in a single block,
/// nanoseconds across several.
struct Pass {
  unsigned long long start;
  unsigned long long end;
  unsigned trips;
  /// False for the passes that warm up and size the loop.
  unsigned counts;
};

enum class LeafKind : unsigned { none, boolean, signed_integer, unsigned_integer, floating, pointer, bits };

/// A scalar part of an operand or result. Floating-point parts of under 8 bytes arrive as a float.
struct Leaf {
  unsigned operand;
  LeafKind kind;
  unsigned bytes;
  unsigned words[4];
};

/// SM cycles against nanoseconds, over one short window.
struct ClockReading {
  unsigned long long cycles;
  unsigned long long ns;
};
constexpr unsigned clock_readings = 3;

struct Buffer {
  Pass passes[max_passes];
  unsigned arrivals;
  unsigned unread;
  ClockReading clock[clock_readings];
  /// The longest that the clock kernel was kept from running, in nanoseconds.
  unsigned long long longest_gap_ns;
  Leaf leaves[max_leaves];
};

/// A word is a value of up to 8 bytes. It passes through a slot, which has 8 bytes for each thread. The proof reads
/// from the offset of a load or store which word it moves, and what kind of word that is.
constexpr unsigned slot_bytes = 8 * max_threads;
constexpr unsigned word_bytes = slot_bytes * (max_operands + 1);

/// Added to a slot's offset. Words of 4 and 8 bytes have none; the width of the access tells the rest apart.
constexpr unsigned bool_mark = 1;
constexpr unsigned signed_mark = 2;
constexpr unsigned unsigned_mark = 4;
constexpr unsigned bits_mark = 6;
static_assert(sizeof(Buffer) <= slots_start);

}  // namespace opclock::protocol
// NOLINTEND(modernize-avoid-c-arrays)

#endif
