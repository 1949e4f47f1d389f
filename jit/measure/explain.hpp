#pragma once

#include <map>
#include <vector>

#include "jit/measure/figures.hpp"
#include "jit/result/result.hpp"

namespace opclock {

/// A proved latency candidate for each operand that has one, by its index.
using OperandKernels = std::map<unsigned, Candidate>;

/// Kernels for the latency from each changing operand, with the others ready long before. An operand is left out if no
/// result depends on it, or if its kernels fail the proof.
OperandKernels build_operand_kernels(const Toolchain& tools, const Evaluation& evaluation);

/// Cycles, by the operand's index.
std::expected<std::map<unsigned, double>, Error> measure_operand_latency(Bench& bench, const OperandKernels& kernels);

/// The throughput of the experiment `best` with fewer warps, and fewer independent chains in each thread.
std::expected<std::vector<result::ParallelismPoint>, Error> measure_parallelism(const Toolchain& tools, Bench& bench,
                                                                                const Evaluation& evaluation,
                                                                                const Experiment& best);

}  // namespace opclock
