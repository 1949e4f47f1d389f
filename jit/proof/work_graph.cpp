#include "jit/proof/work_graph.hpp"

#include <algorithm>
#include <functional>

#include "jit/sass/spelling.hpp"

namespace opclock {
namespace {

Shape mixed(Shape shape, std::uint64_t more) {
  shape = (shape ^ more) * 0x9e3779b97f4a7c15ULL;
  return shape ^ shape >> 29U;
}

/// The instructions that may have set the predicate of a guarded one.
std::vector<NodeId> guard_writers(const TimedLoop& loop, NodeId id) {
  std::vector<NodeId> writers;
  for (const Source& source : loop.node(id).sources) {
    if (source.use.id == loop.node(id).access.guard) writers.push_back(source.node);
  }
  return writers;
}

/// Whether a later guarded write stands for this one. The harness's guard is always true. The user's may be implied
/// wherever the value matters, and the register then held nothing of use before.
bool is_hidden(const TimedLoop& loop, NodeId reader, const Source& source) {
  return std::ranges::any_of(loop.node(reader).sources, [&](const Source& other) {
    const auto guard = loop.node(other.node).access.guard;
    const bool is_opposite = guard == loop.node(source.node).access.guard &&
                             loop.instruction(other.node).guard != loop.instruction(source.node).guard &&
                             guard_writers(loop, other.node) == guard_writers(loop, source.node);
    return other.use.id == source.use.id && other.node > source.node && other.node < reader && guard && !is_opposite;
  });
}

/// A filler passes on the inputs that it has. `is_murky` marks those whose value cannot be traced: behind a guarded one
/// lies whatever the register last held, as in an array that is kept in registers.
void connect(const TimedLoop& loop, const Joints& joints, NodeId id, NodeSet& is_murky, WorkGraph& graph) {
  std::vector<NodeId>& inputs = graph.inputs[id];
  const NodeFacts& facts = loop.facts[id];
  const auto counts = [&](const Source& source) {
    const NodeFacts& from = loop.facts[source.node];
    // Copies share a subroutine, and which registers it leaves alone is no part of what they do.
    return source.node < id && source.use.id < local_memory && from.in_trip && from.section == facts.section &&
           loop.node(source.node).call_depth == loop.node(id).call_depth;
  };
  std::vector<Register> murky;
  for (const Source& source : loop.node(id).sources) {
    if (counts(source) && is_murky[source.node]) murky.push_back(source.use.id);
  }
  if (facts.role == Role::filler &&
      (!murky.empty() || (!loop.instruction(id).guard.empty() && !facts.has_opaque_guard))) {
    is_murky[id] = true;
    return;
  }
  for (const Source& source : loop.node(id).sources) {
    const NodeId from = source.node;
    if (!counts(source) || std::ranges::contains(murky, source.use.id) || is_hidden(loop, id, source)) continue;
    const bool is_joint = std::ranges::any_of(loop.node(id).sources, [&](const Source& other) {
      return other.use.id == source.use.id && counts(other) && loop.is(other.node, Role::work) &&
             joints.ends.contains(graph.shapes[other.node]) &&
             joints.by_predicate == (source.use.id >= first_predicate);
    });
    graph.depths[id] = std::max(graph.depths[id], graph.depths[from] + (is_joint ? 1 : 0));
    if (loop.is(from, Role::filler)) inputs.insert(inputs.end(), graph.inputs[from].begin(), graph.inputs[from].end());
    if (loop.is(from, Role::work) && !is_joint) inputs.push_back(from);
  }
  const auto later = std::ranges::lower_bound(facts.controllers, id);
  if (later != facts.controllers.begin() && !loop.is(id, Role::filler)) inputs.push_back(*std::prev(later));
  std::ranges::sort(inputs);
  inputs.erase(std::ranges::unique(inputs).begin(), inputs.end());
}

}  // namespace

WorkGraph make_work_graph(const TimedLoop& loop, const Joints& joints) {
  const std::size_t size = loop.facts.size();
  WorkGraph graph{std::vector<Shape>(size), std::vector<std::vector<NodeId>>(size), std::vector<unsigned>(size)};
  NodeSet is_murky(size);
  for (const NodeId id : loop.trip) {
    const NodeFacts& facts = loop.facts[id];
    if (facts.role != Role::work && facts.role != Role::filler && facts.role != Role::invariant) continue;
    connect(loop, joints, id, is_murky, graph);
    if (facts.role == Role::filler) continue;

    const Instruction& instruction = loop.instruction(id);
    Shape shape = std::hash<std::string>()(operation_of(instruction));
    shape = mixed(shape, 2 * facts.controllers.size() + (instruction.guard.empty() || facts.has_opaque_guard ? 0 : 1));
    std::vector<Shape> inputs;
    for (const NodeId input : graph.inputs[id]) inputs.push_back(graph.shapes[input]);
    std::ranges::sort(inputs);
    graph.shapes[id] = std::ranges::fold_left(inputs, shape, mixed);
    if (facts.role == Role::work) graph.work[graph.shapes[id]].push_back(id);
    if (facts.role == Role::invariant && !facts.is_between) graph.invariants[graph.shapes[id]].push_back(id);
  }
  return graph;
}

}  // namespace opclock
