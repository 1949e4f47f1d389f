#pragma once

#include "jit/experiments/experiment.hpp"

namespace opclock {

/// Evaluations one after another, each between two fences. Links among them wait for every result, and make every
/// operand new while it keeps its value, or takes the one that is fed. It suits any code.
std::shared_ptr<const Experiment> pinned_copies(Layout layout, bool is_fed);

}  // namespace opclock
