#include "jit/sass/flow_graph.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "jit/sass/data_flow.hpp"

namespace opclock {
namespace {

constexpr std::size_t max_nodes = 100'000;
constexpr std::size_t max_call_depth = 12;

/// An instruction, by index, and the calls that led to it.
struct Place {
  std::size_t index = 0;
  std::vector<std::size_t> returns;
  auto operator<=>(const Place&) const = default;
};

bool is_conditional(const Instruction& instruction) {
  return !instruction.guard.empty() || (instruction.opcode == "BRA" && instruction.operands.size() > 1);
}

class Control {
 public:
  explicit Control(const std::vector<Instruction>& code) : code_(code) {
    for (const Instruction& instruction : code) {
      if (const auto target = instruction.target(); target && instruction.opcode != "BSSY")
        branch_targets_.insert(*target / instruction_bytes);
      if (instruction.info.op_class != OpClass::move || instruction.operands.empty()) continue;
      if (const auto value = immediate(instruction.operands.back())) moved_values_.insert(*value);
    }
  }

  /// Where control can go from a place, the fall-through last.
  [[nodiscard]] std::vector<Place> successors(const Place& place) const {
    const Instruction& instruction = code_[place.index];
    const Place following{place.index + 1, place.returns};
    const auto target = instruction.target().transform(
        [&](unsigned address) { return Place{address / instruction_bytes, place.returns}; });
    std::vector<Place> next;
    if (instruction.opcode == "BRA" && target) {
      // The harness keeps warps together, so the copy of the code for a split warp never runs.
      if (instruction.has("DIV") || instruction.guard == "!PT") return {following};
      if (instruction.has("CONV")) return {*target};
      next.push_back(*target);
    } else if (instruction.opcode == "CALL" && target) {
      next.push_back(*target);
      if (!is_far_jump(place.index)) next.back().returns.push_back(following.index);
      // A recursive call is taken as done.
      if (std::ranges::contains(place.returns, following.index) || place.returns.size() >= max_call_depth)
        return {following};
    } else if (instruction.opcode == "RET" && !place.returns.empty()) {
      next.push_back({place.returns.back(), {place.returns.begin(), place.returns.end() - 1}});
    } else if (instruction.opcode.starts_with("BRX")) {
      next = switch_cases(place);
    } else if (instruction.opcode != "EXIT" && instruction.opcode != "RET" && instruction.opcode != "BPT") {
      return {following};
    }
    if (is_conditional(instruction)) next.push_back(following);
    return next;
  }

 private:
  /// ptxas leaves some long loops by a CALL that sets no return address.
  [[nodiscard]] bool is_far_jump(std::size_t index) const {
    return !code_[index].guard.empty() && !moved_values_.contains((index + 1) * instruction_bytes);
  }

  /// The jump table is not in the code, so the cases are taken to be the code after the jump that nothing else reaches.
  [[nodiscard]] std::vector<Place> switch_cases(const Place& place) const {
    std::vector<Place> cases{{place.index + 1, place.returns}};
    for (std::size_t at = place.index + 2;
         at < code_.size() && code_[at].opcode != "PMTRIG" && !code_[at].opcode.starts_with("BRX"); ++at) {
      const Instruction& before = code_[at - 1];
      if (before.opcode == "BRA" && !is_conditional(before) && !branch_targets_.contains(at))
        cases.push_back({at, place.returns});
    }
    std::ranges::reverse(cases);
    return cases;
  }

  const std::vector<Instruction>& code_;
  std::set<std::size_t> branch_targets_;
  std::set<std::uint64_t> moved_values_;
};

/// Depth first, without recursion: straight-line code is as deep as it is long.
template <class Edges>
std::vector<NodeId> postorder(std::size_t size, NodeId root, Edges edges) {
  std::vector<NodeId> order;
  NodeSet seen(size);
  seen[root] = true;
  std::vector<std::pair<NodeId, std::size_t>> path{{root, 0}};
  while (!path.empty()) {
    auto& [node, edge] = path.back();
    if (edge == edges(node).size()) {
      order.push_back(node);
      path.pop_back();
    } else if (const NodeId next = edges(node)[edge++]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
  return order;
}

FlowGraph in_reverse_postorder(FlowGraph graph) {
  auto order = postorder(graph.size(), 0, [&](NodeId node) -> const auto& { return graph[node].next; });
  std::ranges::reverse(order);
  std::vector<NodeId> rank(graph.size());
  for (NodeId at = 0; at < order.size(); ++at) rank[order[at]] = at;
  FlowGraph sorted;
  sorted.reserve(order.size());
  for (const NodeId node : order) sorted.push_back(std::move(graph[node]));
  for (NodeId node = 0; node < sorted.size(); ++node) {
    for (NodeId& next : sorted[node].next) {
      next = rank[next];
      sorted[next].previous.push_back(node);
    }
  }
  return sorted;
}

}  // namespace

std::expected<FlowGraph, std::string> make_flow_graph(const std::vector<Instruction>& code) {
  if (code.empty()) return std::unexpected("it has no code");
  const Control control(code);
  std::vector<Place> places{{}};
  std::map<Place, NodeId> ids{{{}, 0}};
  FlowGraph graph;
  for (std::size_t at = 0; at < places.size(); ++at) {
    if (places.size() > max_nodes) return std::unexpected("its code is too long to follow");
    const Place place = places[at];
    FlowNode node{&code[place.index], register_access(code[place.index]), place.returns.size()};
    for (const Place& next : control.successors(place)) {
      if (next.index >= code.size()) continue;
      const auto [found, is_new] = ids.try_emplace(next, static_cast<NodeId>(places.size()));
      if (is_new) places.push_back(next);
      if (!std::ranges::contains(node.next, found->second)) node.next.push_back(found->second);
    }
    graph.push_back(std::move(node));
  }
  graph = in_reverse_postorder(std::move(graph));
  connect_sources(graph);
  return graph;
}

NodeSet reachable(const FlowGraph& graph, const std::vector<NodeId>& starts, Direction direction,
                  const std::function<bool(NodeId)>& blocked) {
  NodeSet found(graph.size());
  for (std::vector<NodeId> pending = starts; !pending.empty();) {
    const FlowNode& node = graph[pending.back()];
    pending.pop_back();
    for (const NodeId other : direction == Direction::forward ? node.next : node.previous) {
      if (found[other] || blocked(other)) continue;
      found[other] = true;
      pending.push_back(other);
    }
  }
  return found;
}

// Immediate post-dominators, by Cooper, Harvey and Kennedy's iteration on the reversed graph.
std::vector<NodeId> meeting_points(const FlowGraph& graph, NodeId end) {
  const auto order = postorder(graph.size(), end, [&](NodeId node) -> const auto& { return graph[node].previous; });
  std::vector<std::size_t> rank(graph.size());
  for (std::size_t at = 0; at < order.size(); ++at) rank[order[at]] = at;
  std::vector<NodeId> meeting(graph.size(), end);
  NodeSet known(graph.size());
  known[end] = true;
  const auto common = [&](NodeId first, NodeId second) {
    while (first != second) {
      if (rank[first] > rank[second]) std::swap(first, second);
      first = meeting[first];
    }
    return first;
  };
  for (bool changed = true; std::exchange(changed, false);) {
    for (const NodeId node : order | std::views::reverse | std::views::drop(1)) {
      std::optional<NodeId> met;
      for (const NodeId next : graph[node].next) {
        if (known[next]) met = met ? common(*met, next) : next;
      }
      changed |= !known[node] || meeting[node] != met;
      meeting[node] = met.value_or(end);
      known[node] = true;
    }
  }
  return meeting;
}

}  // namespace opclock
