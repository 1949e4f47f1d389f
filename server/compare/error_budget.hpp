#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jit/support/json.hpp"

namespace opclock {

/// The largest errors that a variant may have and still win. It must keep to each limit that is set.
struct ErrorBudget {
  std::optional<double> max_ulp;
  std::optional<double> max_abs;

  [[nodiscard]] bool is_set() const { return max_ulp || max_abs; }
};

/// A finite number from 0 up, as in "2" or "1e-6".
std::optional<double> parse_error_limit(std::string_view text);

/// For each run "within", "over" or "unchecked"; or nothing, if there is no budget.
std::vector<std::string> budget_standings(std::span<const Json> runs, const ErrorBudget& budget);

/// Null if there is none.
Json to_json(const ErrorBudget& budget);

}  // namespace opclock
