#pragma once

#include <span>

#include "jit/support/json.hpp"

namespace opclock {

/// Sets whole runs against the first, in the shape that docs/comparing.md describes. `runs` must not be empty.
Json compare_runs(std::span<const Json> runs);

}  // namespace opclock
