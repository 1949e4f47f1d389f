#pragma once

#include "jit/experiments/experiment.hpp"

namespace opclock {

// Which experiments to try, in which sizes and in what order. Nothing here bears on whether a figure is right: that is
// for the proof.

Rounds plan_latency(const Evaluation& evaluation);
Rounds plan_throughput(const Evaluation& evaluation);

}  // namespace opclock
