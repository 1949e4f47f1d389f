#pragma once

#include "jit/sass/flow_graph.hpp"

namespace opclock {

/// Fills in each node's `sources`: for each register that it reads, every write that can reach it.
void connect_sources(FlowGraph& graph);

}  // namespace opclock
