// What the host and the kernels agree on. Compiled by both, so it includes nothing.
#ifndef OPCLOCK_PROTOCOL_H
#define OPCLOCK_PROTOCOL_H

// NOLINTBEGIN(modernize-avoid-c-arrays): NVRTC has no std::array.
namespace opclock::protocol {

constexpr unsigned max_threads = 1024;
constexpr unsigned max_operands = 60;
/// Stands for the returned value where an operand's index is expected.
constexpr unsigned result_index = 63;
/// Registers' worth of data in one operand or result.
constexpr unsigned max_words = 256;
constexpr unsigned max_passes = 96;

/// What a word holds. A word is a part of an operand or result that has a register, or a pair, of its own.
enum class WordType : unsigned char {
  boolean, s8, u8, s16, u16, s32, u32, s64, u64, s128, u128, f32, f64, f16, bf16, f16x2, bf16x2, e4m3, e5m2, pointer,
  bits8, bits16, bits32, count
};

/// Every kernel is `kernel(Buffer*, Arguments)`.
struct Arguments {
  /// The timed loop's trip count starts here and doubles until a pass takes `target_cycles`.
  unsigned trips = 1;
  unsigned target_cycles = 0;
  /// How many passes of that length to take, of each loop.
  unsigned samples = 0;
  /// Cycles to spend in the loop before any pass counts, to fill caches.
  unsigned warm_cycles = 0;
  /// Whether every block runs the setup, or only the first.
  unsigned setup_in_each_block = 1;
  /// The operand whose slots the host has filled, in place of its initialiser.
  unsigned given_operand = result_index;
  /// The kernel ends after this many passes, at the latest.
  unsigned passes = max_passes;
  /// What the buffer holds from here on is only there to be read, which drives all else out of L2.
  unsigned sweep_offset = 0;
  unsigned sweep_bytes = 0;
  /// If it is not 0, four bits for each pass, from the lowest on: a sum of the steps below.
  unsigned long long script = 0;
};

/// A scripted pass is one trip of the first loop, unless it takes the second loop or `Arguments::trips`. Ahead of it,
/// L1 can be emptied: alone, after L2, or after the setup has run again.
enum Step : unsigned { second_loop = 1, many_trips = 2, empty_l1 = 4, empty_l2 = 8, setup_again = 12 };

/// How far the user's arrays lie from their first place, in the placement of this number. Neighbouring 4 KiB pieces
/// of memory are spread evenly over the slices of L2.
constexpr unsigned max_placements = 256;
constexpr unsigned long long placement_offset(unsigned placement) { return placement * 4096ULL + placement % 4 * 1024ULL; }

/// One pass of a timed loop, in cycles of the first block's SM: from the latest warp's start, or with several blocks the
/// earliest's, to the latest warp's end. A kernel with two loops runs them in turn.
struct Pass {
  unsigned long long start;
  unsigned long long end;
  unsigned trips;
  /// False for the passes that warm up and size the loop.
  unsigned counts;
  /// Across all SMs, in a kernel for several blocks.
  unsigned long long start_ns;
  unsigned long long end_ns;
};

/// SM cycles against nanoseconds, over one short window.
struct ClockReading {
  unsigned long long cycles;
  unsigned long long ns;
};
constexpr unsigned clock_readings = 3;

struct Buffer {
  Pass passes[max_passes];
  ClockReading clock[clock_readings];
  /// The longest that the clock kernel was kept from running, in nanoseconds.
  unsigned long long longest_gap_ns;
  /// The cycle counter before the setup, in a kernel that takes scripts.
  unsigned long long began;
  /// What the bulk copies of one evaluation moved, in a kernel that counts that.
  unsigned long long copied_bytes;
  unsigned arrivals;
  /// In a kernel for several blocks: how many there were, and how many shared the first one's SM.
  unsigned blocks;
  unsigned first_sm;
  unsigned blocks_on_sm;
  unsigned sweep_wanted;
  unsigned sweeps_done;
};

/// What a tensor map is encoded from. Dimension 0 is the innermost.
struct Tiling {
  const void* array;
  unsigned rank;
  unsigned element_bytes;
  unsigned swizzle_bytes;
  /// A WordType; `bits8` stands for unsigned integers of any size.
  unsigned element_type;
  unsigned extents[5];
  unsigned tile[5];
  unsigned tile_bytes;
};

/// After the Buffer, each thread has a row of slots: one for the harness, then one for each word of the operands and
/// of the results. Values pass through them so that the compiler sees none.
constexpr unsigned slot_bytes = 8;

}  // namespace opclock::protocol
// NOLINTEND(modernize-avoid-c-arrays)

#endif
