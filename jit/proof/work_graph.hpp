#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "jit/proof/timed_loop.hpp"

namespace opclock {

/// Stands for an instruction's operation together with all the work that it waits for within its evaluation. The
/// same step of two copies has the same one.
using Shape = std::uint64_t;

/// Where one copy's results run straight into the next copy.
struct Joints {
  /// The shapes of the instructions that write a result last.
  std::set<Shape> ends;
  /// Whether copies are joined by those instructions' predicates, and not by their registers.
  bool by_predicate = false;
};

/// A loop's work as a graph of values.
struct WorkGraph {
  /// By node.
  std::vector<Shape> shapes;
  std::vector<std::vector<NodeId>> inputs;
  /// How many joints lie on the longest path that leads to it.
  std::vector<unsigned> depths;
  /// The trip's work and its loop-invariant instructions, by shape, in order.
  std::map<Shape, std::vector<NodeId>> work;
  std::map<Shape, std::vector<NodeId>> invariants;
};

WorkGraph make_work_graph(const TimedLoop& loop, const Joints& joints = {});

}  // namespace opclock
