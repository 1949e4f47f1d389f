#pragma once

#include <string_view>

#include "jit/proof/kernel_plan.hpp"
#include "jit/proof/timed_loop.hpp"
#include "jit/support/json.hpp"

namespace opclock {

/// The unit that runs an instruction; empty if unknown.
std::string_view pipe_of(const Instruction& instruction);

/// A run's `bound`: the pipe, or the issue rate, whose limit for this loop's instructions the measured rate reaches.
/// Null if the loop branches, if the architecture's rates are unknown, or if the two do not agree.
Json throughput_bound(const TimedLoop& loop, unsigned copies, std::string_view arch, double per_cycle_per_sm);

}  // namespace opclock
