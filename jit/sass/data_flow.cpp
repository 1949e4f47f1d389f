#include "jit/sass/data_flow.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <span>

namespace opclock {
namespace {

/// A run of nodes that is entered only at its first and left only at its last.
struct Block {
  NodeId first = 0;
  NodeId last = 0;
  /// For each register, the nodes here that write it, in order.
  std::map<Register, std::vector<NodeId>> writers;
  /// The writes that reach the block's start, for the registers that somebody asked about.
  std::map<Register, std::vector<NodeId>> entering;
};

std::string opposite(std::string_view guard) {
  if (guard.empty()) return "";
  return guard.starts_with('!') ? std::string(guard.substr(1)) : "!" + std::string(guard);
}

class DataFlow {
 public:
  explicit DataFlow(FlowGraph& graph) : graph_(graph), block_of_(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      const bool continues = id > 0 && graph[id].previous == std::vector{id - 1} && graph[id - 1].next.size() == 1;
      if (!continues) blocks_.push_back({id});
      blocks_.back().last = id;
      block_of_[id] = blocks_.size() - 1;
      for (const Register written : graph[id].access.writes) blocks_.back().writers[written].push_back(id);
    }
  }

  void connect(NodeId id) {
    Block& block = blocks_[block_of_[id]];
    for (const RegisterUse use : graph_[id].access.reads) {
      std::vector<NodeId> writes;
      if (!add_writes_in(block, use.id, id, graph_[id].instruction->guard, writes)) {
        const std::vector<NodeId>& earlier = entering(block, use.id);
        writes.insert(writes.end(), earlier.begin(), earlier.end());
      }
      for (const NodeId writer : writes) graph_[id].sources.push_back({writer, use});
    }
  }

 private:
  [[nodiscard]] bool guard_changes(const Block& block, NodeId from, NodeId to) const {
    const auto writers = block.writers.find(graph_[from].access.guard.value_or(register_count));
    return writers != block.writers.end() &&
           std::ranges::any_of(writers->second, [&](NodeId id) { return id >= from && id < to; });
  }

  /// Adds the block's writes that reach the node at `position`, at which `known` is a true guard if it is not empty,
  /// and says whether they hide all earlier ones. A guarded write does so only with its opposite, or if its guard is
  /// known.
  bool add_writes_in(const Block& block, Register id, NodeId position, std::string_view known,
                     std::vector<NodeId>& writes) const {
    const auto writers = block.writers.find(id);
    if (writers == block.writers.end()) return false;
    const auto before =
        std::ranges::subrange(writers->second.begin(), std::ranges::lower_bound(writers->second, position));
    const std::size_t first_added = writes.size();
    for (const NodeId writer : before | std::views::reverse) {
      const std::string& guard = graph_[writer].instruction->guard;
      const auto holds_until = [&](NodeId later) { return !guard_changes(block, writer, later); };
      const auto is_overwritten = [&](NodeId later) {
        return graph_[later].instruction->guard == guard && holds_until(later);
      };
      const auto completes = [&](NodeId later) {
        return opposite(graph_[later].instruction->guard) == guard && holds_until(later);
      };
      const auto added = std::span(writes).subspan(first_added);
      // Memory is one register, whose every write also reads it.
      const bool is_certain = guard.empty() || id >= local_memory;
      if (!is_certain &&
          ((guard == opposite(known) && holds_until(position)) || std::ranges::any_of(added, is_overwritten)))
        continue;
      const bool hides =
          is_certain || (guard == known && holds_until(position)) || std::ranges::any_of(added, completes);
      writes.push_back(writer);
      if (hides) return true;
    }
    return false;
  }

  /// The guard that is true where control goes from a branch to a node.
  [[nodiscard]] std::string known_on_edge(NodeId from, NodeId to) const {
    const FlowNode& branch = graph_[from];
    if (branch.next.size() != 2 || branch.instruction->opcode != "BRA") return "";
    if (to == branch.next.front()) return branch.instruction->guard;
    return branch.instruction->operands.size() == 1 ? opposite(branch.instruction->guard) : "";
  }

  const std::vector<NodeId>& entering(Block& start, Register id) {
    const auto [entry, is_new] = start.entering.try_emplace(id);
    if (!is_new) return entry->second;
    std::vector<NodeId> writes;
    std::vector<bool> seen(blocks_.size());
    for (std::vector<const Block*> pending{&start}; !pending.empty();) {
      const Block* block = pending.back();
      pending.pop_back();
      for (const NodeId previous : graph_[block->first].previous) {
        const std::size_t index = block_of_[previous];
        const bool hides =
            blocks_[index].writers.contains(id) &&
            add_writes_in(blocks_[index], id, previous + 1, known_on_edge(previous, block->first), writes);
        if (hides || seen[index]) continue;
        seen[index] = true;
        pending.push_back(&blocks_[index]);
      }
    }
    std::ranges::sort(writes);
    writes.erase(std::ranges::unique(writes).begin(), writes.end());
    return entry->second = std::move(writes);
  }

  FlowGraph& graph_;
  std::vector<Block> blocks_;
  std::vector<std::size_t> block_of_;
};

/// A register that a subroutine saves on the stack and restores still holds the caller's value, whatever else has
/// passed through local memory meanwhile.
void see_through_saves(FlowGraph& graph) {
  std::map<std::tuple<std::size_t, std::string, std::string>, NodeId> saves;
  for (NodeId id = 0; id < graph.size(); ++id) {
    FlowNode& node = graph[id];
    const auto& operands = node.instruction->operands;
    if (!node.in_subroutine() || !node.instruction->is_local_access() || operands.size() != 2) continue;
    if (node.instruction->opcode == "STL") {
      if (operands[0] == "[R1]" || operands[0].starts_with("[R1+"))
        saves[{node.call_depth, operands[0], operands[1]}] = id;
    } else if (const auto save = saves.find({node.call_depth, operands[1], operands[0]}); save != saves.end()) {
      node.sources = graph[save->second].sources;
      std::erase_if(node.sources, [](const Source& source) { return source.use.operand != 1; });
      for (Source& source : node.sources) source.use.operand = no_operand;
    }
  }
}

}  // namespace

void connect_sources(FlowGraph& graph) {
  DataFlow flow(graph);
  for (NodeId id = 0; id < graph.size(); ++id) flow.connect(id);
  see_through_saves(graph);
}

}  // namespace opclock
