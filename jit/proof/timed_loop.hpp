#pragma once

#include <array>
#include <cstdint>
#include <expected>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jit/proof/flow_graph.hpp"

namespace opclock {

/// A bit for each operand.
using OperandMask = std::uint32_t;

enum class WordKind : std::uint8_t { pair, whole, bits16, signed16, unsigned16, signed8, unsigned8, boolean };

/// One word of an operand or of the result (templates/protocol.h).
struct Word {
  unsigned operand = 0;
  unsigned index = 0;
  WordKind kind = WordKind::whole;

  [[nodiscard]] bool is_narrow() const { return kind != WordKind::pair && kind != WordKind::whole; }
  [[nodiscard]] unsigned registers() const { return kind == WordKind::pair ? 2 : 1; }
  auto operator<=>(const Word&) const = default;
};

unsigned registers_of(const std::vector<Word>& words);

/// Whose an instruction is.
enum class Role : std::uint8_t {
  /// The expression's own, done anew for each evaluation.
  work,
  /// The expression's, but the same for each evaluation.
  steady,
  /// Copies of changing values, branches and their bookkeeping, whose number the compiler is free to choose.
  move,
  control,
  /// The harness's: loop counter, addresses and guards; slot accesses; links; the scheduling fence; and instructions
  /// that only carry a narrow word into or out of a whole register.
  counter,
  slot,
  link,
  fence,
  adapter,
};

/// What is known of one node of the flow graph.
struct Step {
  Role role = Role::steady;
  /// The operands that its data comes from, and those that also decide whether it runs.
  OperandMask data_origins = 0;
  OperandMask origins = 0;
  /// The branches that decide whether it runs.
  std::vector<NodeId> controllers;
  std::optional<Word> slot;
  /// A branch that decides whether it runs again itself, within one trip.
  bool closes_loop = false;
};

/// A kernel's code as the compiler made it.
struct KernelCode {
  std::vector<Instruction> instructions;
  /// Where the kernel's parameters start in constant bank 0.
  unsigned parameters_offset = 0;
  /// Only the PTX shows this: in SASS a volatile load from shared memory looks like any other.
  bool has_volatile_shared_loads = false;
};

enum class Paths : std::uint8_t { all, always_taken };
using ClassCounts = std::array<unsigned, op_class_count>;

/// The timed loop of a kernel, with each instruction put down to the expression or to the harness.
struct TimedLoop {
  std::shared_ptr<const KernelCode> code;
  FlowGraph graph;
  /// One for each node of the graph.
  std::vector<Step> steps;
  /// The nodes of one trip, in order, without the block that never runs.
  std::vector<NodeId> trip;
  /// The nodes of the block that never runs, and any that follow the last trip.
  std::vector<NodeId> cold;
  OperandMask changing = 0;

  [[nodiscard]] const Instruction& instruction(NodeId id) const { return *graph[id].instruction; }
  [[nodiscard]] bool is(NodeId id, Role role) const { return steps[id].role == role; }
  [[nodiscard]] bool in_trip(NodeId id) const;
  [[nodiscard]] std::vector<NodeId> with_role(Role role) const;
  /// The earlier nodes of the same trip that a node waits for, by data or by control.
  [[nodiscard]] std::vector<NodeId> inputs(NodeId id) const;
  /// A predicated move is a choice, and counts as one.
  [[nodiscard]] OpClass class_of(NodeId id) const;
  [[nodiscard]] ClassCounts work_counts(Paths paths) const;
};

struct LoopOptions {
  /// The operands that are new for each evaluation. By default, those that the loop loads.
  std::optional<OperandMask> changing;
  /// Whether slot accesses in the loop lie in a block that never runs.
  bool has_cold_block = false;
  /// Whether links take narrow words of the result.
  bool links_narrow_result = false;
};

/// The error says why no timed loop could be found.
std::expected<TimedLoop, std::string> find_timed_loop(std::shared_ptr<const KernelCode> code,
                                                      const LoopOptions& options);

}  // namespace opclock
