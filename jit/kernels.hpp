#pragma once

#include "jit/accuracy/modules.hpp"
#include "jit/measure/explain.hpp"

namespace opclock {

/// The kernels of a run, with the proof's judgement.
struct Kernels {
  std::vector<Candidate> latencies;
  std::vector<Candidate> throughputs;
  /// For code that moves through memory: its latency with the addresses standing still.
  std::vector<Candidate> still_latencies;
  std::string clock_cubin;
  /// For code with bulk copies: the kernel that counts their bytes.
  std::optional<std::string> counting_cubin;
  std::optional<AccuracyModules> accuracy;
  std::optional<OperandKernels> by_operand;
};

/// Builds them side by side. Those that have no bearing on the verdict are built only `for_gpu`.
std::expected<Kernels, Error> build_kernels(const Toolchain& tools, const Request& request,
                                            const Evaluation& evaluation, bool for_gpu);

std::string verdict_on(const Evaluation& evaluation, const Kernels& kernels);

}  // namespace opclock
