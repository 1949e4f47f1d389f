#pragma once

#include <optional>
#include <string_view>

#include "jit/experiments/candidate.hpp"
#include "jit/result/result.hpp"

namespace opclock {

/// The unit that runs an instruction; empty if unknown.
std::string_view pipe_of(const Instruction& instruction);

/// The pipe, or the issue rate, whose limit for a proved loop's instructions the measured rate reaches. Nothing if the
/// loop branches, if the architecture's rates are unknown, or if the two do not agree.
std::optional<result::Bound> throughput_bound(const Candidate& candidate, std::string_view arch,
                                              double per_cycle_per_sm);

}  // namespace opclock
