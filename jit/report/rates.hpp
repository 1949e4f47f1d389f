#pragma once

#include <optional>

#include "jit/experiments/candidate.hpp"

namespace opclock {

// What one thread's evaluation does, counted from a proved copy. Nothing if it does none of that, or if a branch or a
// guard decides how much.

/// Floating-point operations, with a multiply-add as two.
std::optional<double> flops_in(const Candidate& candidate);

/// Bytes to or from global memory; or, if the code has none of those, shared memory.
std::optional<double> bytes_in(const Candidate& candidate);

}  // namespace opclock
