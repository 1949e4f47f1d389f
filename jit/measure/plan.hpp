#pragma once

#include <vector>

#include "jit/proof/kernel_plan.hpp"
#include "jit/proof/proof.hpp"
#include "jit/proof/yardstick.hpp"

namespace opclock {

/// A way to get a figure. A latency has two kernels, the second with twice the copies: the
/// loop's own cost cancels in their difference.
struct Candidate {
  Figure figure = Figure::latency;
  std::vector<KernelPlan> kernels;
};

/// Candidates in rounds. Those of one round compile side by side; the next is tried if none of them is good.
using Rounds = std::vector<std::vector<Candidate>>;

Rounds plan_latency(const Yardstick& yardstick, bool is_fed);
Rounds plan_throughput(const Yardstick& yardstick, bool is_fed);

/// Pinned loops alone, whose values stay put whatever they are.
Rounds plan_pinned_latency(const Yardstick& yardstick);

/// The throughput kernel `best`, with another number of independent chains in each thread.
Candidate with_chains(const Yardstick& yardstick, KernelPlan best, unsigned chains);

}  // namespace opclock
