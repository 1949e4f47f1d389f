#include "jit/proof/timed_loop.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "jit/proof/roles.hpp"

namespace opclock {
namespace {

bool is_mark(const Instruction& instruction, unsigned mask) {
  return instruction.opcode == "PMTRIG" && !instruction.operands.empty() && immediate(instruction.operands[0]) == mask;
}

/// Finds the trip, and returns the branch that leaves it: the one branch that leads straight to the closing mark.
std::expected<NodeId, std::string> find_trip(TimedLoop& loop, unsigned number) {
  const FlowGraph& graph = loop.code->graph;
  std::vector<NodeId> pending;
  NodeSet is_past(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_mark(*graph[id].instruction, std::to_underlying(Fence::loop_end) + number)) pending.push_back(id);
  }
  if (pending.size() != 1) return std::unexpected("the loop has no end");
  std::vector<NodeId> exits;
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    is_past[id] = true;
    for (const NodeId before : graph[id].previous) {
      if (!is_past[before]) (graph[before].next.size() > 1 ? exits : pending).push_back(before);
    }
  }
  if (exits.size() != 1) return std::unexpected("the loop has several ends");
  const NodeSet inside = reachable(graph, exits, Direction::forward, [&](NodeId id) { return is_past[id]; });
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!inside[id]) continue;
    if (is_mark(*graph[id].instruction, std::to_underlying(Fence::loop_start) + number))
      return std::unexpected("the loop does not repeat");
    loop.facts[id].in_trip = true;
    loop.trip.push_back(id);
  }
  if (!inside[exits[0]]) return std::unexpected("the loop does not repeat");
  return exits[0];
}

}  // namespace

std::expected<std::shared_ptr<const KernelCode>, std::string> make_kernel_code(std::vector<Instruction> instructions,
                                                                               unsigned parameter_offset) {
  auto code = std::make_shared<KernelCode>(std::move(instructions), FlowGraph(), parameter_offset);
  auto graph = make_flow_graph(code->instructions);
  if (!graph) return std::unexpected(graph.error());
  code->graph = std::move(*graph);
  return code;
}

bool TimedLoop::is_fence(NodeId id, Fence fence) const { return is_mark(instruction(id), std::to_underlying(fence)); }

std::vector<NodeId> TimedLoop::with_role(Role role) const {
  return trip | std::views::filter([&](NodeId id) { return is(id, role); }) | std::ranges::to<std::vector>();
}

std::vector<NodeId> TimedLoop::producers(NodeId id, bool in_same_trip) const {
  std::vector<NodeId> found;
  std::vector<NodeId> readers{id};
  for (std::size_t at = 0; at < readers.size(); ++at) {
    const NodeId reader = readers[at];
    for (const auto& [source, use] : node(reader).sources) {
      if (use.id >= local_memory || (in_same_trip && (source >= reader || !facts[source].in_trip))) continue;
      std::vector<NodeId>& list = is(source, Role::filler) ? readers : found;
      if (!std::ranges::contains(list, source)) list.push_back(source);
    }
  }
  return found;
}

std::expected<TimedLoop, std::string> find_timed_loop(std::shared_ptr<const KernelCode> code, unsigned number,
                                                      const PtxModule& module, OperandMask changing) {
  TimedLoop loop{.code = std::move(code)};
  loop.facts.resize(loop.code->graph.size());
  const auto exit = find_trip(loop, number);
  if (!exit) return std::unexpected(exit.error());
  assign_roles(loop, *exit, module, changing);
  return loop;
}

}  // namespace opclock
