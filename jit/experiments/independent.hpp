#pragma once

#include "jit/experiments/experiment.hpp"

namespace opclock {

/// Groups of evaluations, each with operands of its own. After each group, a branch that is never taken stores every
/// result and reloads every operand, so nothing is dead or loop-invariant and no link runs. With `joins_predicates`,
/// each comparison ANDs its answer to another's, which costs nothing and saves predicates.
std::shared_ptr<const Experiment> independent_copies(Layout layout, bool joins_predicates = false);

}  // namespace opclock
