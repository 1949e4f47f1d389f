#pragma once

#include <span>

#include "jit/support/json.hpp"
#include "server/compare/error_budget.hpp"

namespace opclock {

/// Sets whole runs against the first, in the shape that docs/comparing.md describes. `runs` must not be empty.
Json compare_runs(std::span<const Json> runs, const ErrorBudget& budget = {});

}  // namespace opclock
