#pragma once

#include <map>
#include <vector>

#include "jit/measure/figures.hpp"

namespace opclock {

struct OperandLatency {
  unsigned operand = 0;
  double cycles = 0;
};

/// The latency candidates that were tried for each operand, by its index.
using OperandKernels = std::map<unsigned, std::vector<Built>>;

/// Kernels for the latency from each changing operand, with the others ready long before.
OperandKernels build_operand_kernels(const Tools& tools, const Subject& subject);

/// An operand is left out if the result does not depend on it or its kernels failed the proof.
std::expected<std::vector<OperandLatency>, Error> measure_operand_latency(Bench& bench, const OperandKernels& kernels);

struct ParallelismPoint {
  unsigned warps = 0;
  unsigned chains = 0;
  double per_cycle_per_sm = 0;
};

/// The throughput of the shape `best` with fewer warps, and fewer independent chains in each thread.
std::expected<std::vector<ParallelismPoint>, Error> measure_parallelism(const Tools& tools, Bench& bench,
                                                                        const Subject& subject, const KernelPlan& best);

}  // namespace opclock
