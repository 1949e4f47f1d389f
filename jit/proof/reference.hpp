#pragma once

#include <vector>

#include "jit/proof/work_graph.hpp"

namespace opclock {

/// What one evaluation consists of when it is compiled alone. Experiments are planned from it and proved against it.
struct Reference {
  TimedLoop loop;
  WorkGraph graph;
  OperandMask changing = 0;
  /// In order: the work; and that with the loop-invariant instructions that each copy is likely to repeat.
  std::vector<NodeId> work;
  std::vector<NodeId> copy;
  /// It needs no instruction, in the loop or ahead of it.
  bool is_free = false;

  /// The words of changing operands that the work reads, and the results that it makes.
  std::vector<unsigned> used_words;
  std::vector<unsigned> computed_results;
  /// Of those results, the ones that a scoreboard signals.
  std::vector<unsigned> slow_results;
  /// The instructions that write the results last.
  std::vector<NodeId> ends;
  /// Whether a result waits for a changing operand.
  bool is_dependent = false;

  /// Instructions of work outside subroutines.
  unsigned inline_work = 0;
  /// It has no branch and no call.
  bool is_straight = true;
  /// Its time cannot depend on its operands' values, so a chain may let them drift.
  bool has_fixed_time = true;
  /// It reaches memory that all SMs share.
  bool uses_global_memory = false;
  bool reads_global_memory = false;
  /// The operands that all of the work depends on.
  OperandMask feeds_all = 0;

  /// Instructions of work in a class.
  [[nodiscard]] unsigned count(OpClass op_class) const;
};

Reference make_reference(TimedLoop loop, const PtxModule& module, OperandMask changing);

/// How many general registers these nodes name.
unsigned registers_named(const TimedLoop& loop, const std::vector<NodeId>& nodes);

/// The user's instructions that the results or the work need, but that are the same for each evaluation.
std::vector<NodeId> hoisted_nodes(const TimedLoop& loop, const std::vector<NodeId>& work);

/// Whether the user's code can store to global memory: in the loop or, `with_setup`, anywhere in the kernel.
bool writes_global_memory(const TimedLoop& loop, bool with_setup);

}  // namespace opclock
