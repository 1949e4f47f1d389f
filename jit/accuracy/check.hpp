#pragma once

#include <array>
#include <expected>
#include <functional>
#include <optional>

#include "jit/accuracy/inputs.hpp"
#include "jit/gpu/gpu_job.hpp"

namespace opclock {

/// The GPU, as an accuracy check uses it.
struct AccuracyGpu {
  std::function<GpuResult(GpuJob)> run;
  int sm_count = 1;
  /// Whether the setup can store to global memory.
  bool setup_writes = false;
};

struct AccuracyFindings {
  InputPlan plan;
  accuracy::Tally tally;
  /// The input of each of the tally's records.
  std::array<std::optional<accuracy::Example>, accuracy::extremes> examples;
};

/// Runs the expression against its reference, in jobs short enough to let other runs through.
std::expected<AccuracyFindings, Error> check_accuracy(const AccuracyGpu& gpu, const AccuracyModules& modules,
                                                      const AccuracyRequest& wanted);

}  // namespace opclock
