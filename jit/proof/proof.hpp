#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "jit/proof/kernel_plan.hpp"
#include "jit/proof/yardstick.hpp"

namespace opclock {

enum class Figure : std::uint8_t { latency, throughput };

LoopOptions loop_options(const Yardstick& yardstick, const KernelPlan& plan);

/// Why the time of this loop is not the time of `plan.copies()` evaluations; nothing if it is.
std::optional<std::string> find_flaw(const Yardstick& yardstick, const KernelPlan& plan, Figure figure,
                                     const TimedLoop& timed);

}  // namespace opclock
