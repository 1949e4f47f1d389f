#pragma once

#include <vector>

#include "jit/proof/timed_loop.hpp"

namespace opclock {

/// What one evaluation consists of, read from the once kernel. Timed kernels are planned from it and proved against it.
struct Yardstick {
  TimedLoop loop;
  /// Every word of the changing operands, and those that some work needs.
  std::vector<Word> operand_words;
  std::vector<Word> used_words;
  /// Every word of the result, and those that some work on a changing operand makes.
  std::vector<Word> result_words;
  std::vector<Word> computed_words;
  ClassCounts counts{};
  /// Instructions of work: in all, and outside subroutines.
  unsigned work = 0;
  unsigned inline_work = 0;
  /// How many registers the work names.
  unsigned registers = 0;
  /// It has no branch and no call.
  bool straight = true;
  /// Its time cannot depend on its operands' values, so a chain may let them drift.
  bool fixed_time = true;
  /// It reaches memory that all SMs share.
  bool uses_global_memory = false;
  /// The operands that all of the work depends on.
  OperandMask feeds_all = 0;
  /// How many words of slots the kernels need, for each operand.
  unsigned slot_words = 1;

  [[nodiscard]] unsigned count(OpClass op_class) const { return counts.at(static_cast<std::size_t>(op_class)); }
};

Yardstick make_yardstick(TimedLoop once);

/// The nodes of the trip that `ends` wait for, and `ends` themselves.
NodeSet ancestors(const TimedLoop& loop, const std::vector<NodeId>& ends);

/// The most work instructions that lie on one path of dependencies through a trip.
unsigned longest_path(const TimedLoop& loop);

/// Whether an instruction of the user's can reach global memory.
bool reaches_global_memory(const Instruction& instruction);

/// Whether any of the user's code in a kernel, in its loop or not, can store to global memory.
bool writes_global_memory(const TimedLoop& loop);

}  // namespace opclock
