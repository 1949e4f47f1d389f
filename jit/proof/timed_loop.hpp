#pragma once

#include <expected>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jit/ptx/layout.hpp"
#include "jit/sass/flow_graph.hpp"

namespace opclock {

/// A kernel's instructions and their flow, which points into them.
struct KernelCode {
  std::vector<Instruction> instructions;
  FlowGraph graph;
  /// Where the buffer's address lies in constant bank 0.
  unsigned parameter_offset = 0;
};

/// The error says why the code cannot be followed.
std::expected<std::shared_ptr<const KernelCode>, std::string> make_kernel_code(std::vector<Instruction> instructions,
                                                                               unsigned parameter_offset);

/// What an instruction is there for. Every instruction has exactly one role.
enum class Role : std::uint8_t {
  /// Counts trips, skips the block that never runs, or makes an opaque value.
  harness,
  fence,
  /// Loads or stores a slot.
  slot,
  /// Makes an operand new, or takes a result.
  link,
  /// A copy between registers, a constant, a jump or a NOP: what register allocation and layout leave.
  filler,
  /// The user's, and the same for each evaluation.
  invariant,
  /// The user's: it depends on a changing operand, has an effect, or runs under a branch or call of theirs.
  work,
};

/// Stands among the origins for an effect, whose result is new each time.
inline constexpr OperandMask from_effect = OperandMask{1} << protocol::result_index;

struct NodeFacts {
  Role role = Role::invariant;
  /// The operands that reach it as data; and those, with the ones that decide whether it runs.
  OperandMask data_origins = 0;
  OperandMask origins = 0;
  std::optional<unsigned> slot;
  /// It accesses the harness's buffer.
  bool uses_buffer = false;
  /// It runs under a predicate of the harness's.
  bool has_opaque_guard = false;
  bool in_trip = false;
  /// How many fenced evaluations, or groups of them, lie ahead of it in the trip.
  unsigned section = 0;
  /// It lies between fenced evaluations, or in the block that never runs.
  bool is_between = false;
  bool never_runs = false;
  /// The user's branches that decide whether it runs, in order.
  std::vector<NodeId> controllers;
};

/// One of a kernel's timed loops, with the role of each instruction in the kernel.
struct TimedLoop {
  std::shared_ptr<const KernelCode> code;
  std::vector<NodeFacts> facts;
  /// The loop's nodes, in order.
  std::vector<NodeId> trip;

  [[nodiscard]] const FlowNode& node(NodeId id) const { return code->graph[id]; }
  [[nodiscard]] const Instruction& instruction(NodeId id) const { return *node(id).instruction; }
  [[nodiscard]] bool is(NodeId id, Role role) const { return facts[id].role == role; }
  [[nodiscard]] bool is_fence(NodeId id, Fence fence) const;
  [[nodiscard]] bool always_runs(NodeId id) const { return facts[id].controllers.empty() && !facts[id].never_runs; }
  [[nodiscard]] std::vector<NodeId> with_role(Role role) const;
  /// The nodes whose registers it reads, seen through fillers: those earlier in the same trip, or also the others.
  [[nodiscard]] std::vector<NodeId> producers(NodeId id, bool in_same_trip = true) const;
};

/// Finds the kernel's loop of this number. The error says what is wrong with its control flow.
std::expected<TimedLoop, std::string> find_timed_loop(std::shared_ptr<const KernelCode> code, unsigned number,
                                                      const PtxModule& module, OperandMask changing);

}  // namespace opclock
