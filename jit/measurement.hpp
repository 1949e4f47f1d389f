#pragma once

#include "jit/kernels.hpp"
#include "jit/report/report.hpp"

namespace opclock {

/// All that a run does on the GPU.
std::expected<void, Error> measure(const Toolchain& tools, Bench& bench, const Request& request,
                                   const Evaluation& evaluation, const Kernels& kernels, Report& report);

}  // namespace opclock
