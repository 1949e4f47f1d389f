#pragma once

#include "jit/proof/timed_loop.hpp"

namespace opclock {

/// Fills in the facts of a loop whose trip is known. `exit` is the branch that leaves it.
void assign_roles(TimedLoop& loop, NodeId exit, const PtxModule& module, OperandMask changing);

}  // namespace opclock
