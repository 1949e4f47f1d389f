#pragma once

#include <cstdint>
#include <expected>
#include <functional>
#include <string>
#include <vector>

#include "jit/sass/instruction.hpp"
#include "jit/sass/registers.hpp"

namespace opclock {

using NodeId = std::uint32_t;

/// A node whose result another may read.
struct Source {
  NodeId node = 0;
  RegisterUse use;
};

struct FlowNode {
  /// Points into the code that the graph was made from.
  const Instruction* instruction = nullptr;
  RegisterAccess access;
  std::size_t call_depth = 0;
  std::vector<NodeId> next;
  std::vector<NodeId> previous;
  std::vector<Source> sources;

  [[nodiscard]] bool in_subroutine() const { return call_depth > 0; }
};

/// A kernel's control and data flow. A subroutine has nodes of its own for each call. Nodes are in reverse postorder,
/// so that only the edge which closes a loop leads to a lower id.
using FlowGraph = std::vector<FlowNode>;

/// The error says why the code cannot be followed.
std::expected<FlowGraph, std::string> make_flow_graph(const std::vector<Instruction>& code);

using NodeSet = std::vector<bool>;
enum class Direction : std::uint8_t { forward, backward };

/// The nodes that one or more edges lead to from `starts`, without entering a node that `blocked` names.
NodeSet reachable(const FlowGraph& graph, const std::vector<NodeId>& starts, Direction direction,
                  const std::function<bool(NodeId)>& blocked);

/// For each node, the first node that every path from it to `end` passes; `end` where there is no such path.
std::vector<NodeId> meeting_points(const FlowGraph& graph, NodeId end);

}  // namespace opclock
