#include "server/compare/error_budget.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "server/compare/agreement.hpp"
#include "server/compare/text.hpp"

namespace opclock {
namespace {

bool keeps_to(const Json& accuracy, std::string_view largest, std::optional<double> limit) {
  if (!limit) return true;
  const auto error = number_at(accuracy, largest);
  // Integer results have no size of error: they are right or wrong.
  return error ? *error <= *limit : member(accuracy, "differing") == 0;
}

bool is_within(const Json& accuracy, const ErrorBudget& budget) {
  // These are not in the largest errors, and are larger than any.
  for (const char* count : {"nan_mismatches", "infinity_mismatches"}) {
    if (number_at(accuracy, count).value_or(0) > 0) return false;
  }
  return keeps_to(accuracy, "max_ulp", budget.max_ulp) && keeps_to(accuracy, "max_abs", budget.max_abs);
}

/// Whether `other` was checked against the very code that `run` timed, which so has no error.
bool is_reference_of(const Json& run, const Json& other) {
  if (member(other, "accuracy").is_null() ||
      member(other, "request.accuracy.reference") != member(run, "request.expr") ||
      member(other, "request.sweep") != member(run, "request.sweep"))
    return false;
  const auto baseline = parse_slim_request(member(run, "request"));
  const auto variant = parse_slim_request(member(other, "request"));
  return baseline && variant && !has_arithmetic_flag(baseline->request) && !why_not_reference(*baseline, *variant);
}

}  // namespace

std::optional<double> parse_error_limit(std::string_view text) {
  double limit = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), limit);
  if (error != std::errc() || end != text.end() || !std::isfinite(limit) || limit < 0) return std::nullopt;
  return limit;
}

std::vector<std::string> budget_standings(std::span<const Json> runs, const ErrorBudget& budget) {
  const auto standing = [&](const Json& run) -> std::string {
    if (!budget.is_set()) return "";
    if (const Json& accuracy = member(run, "accuracy"); !accuracy.is_null())
      return is_within(accuracy, budget) ? "within" : "over";
    const bool is_reference = member(run, "request.accuracy").is_null() &&
                              std::ranges::any_of(runs, [&](const Json& other) { return is_reference_of(run, other); });
    return is_reference ? "within" : "unchecked";
  };
  std::vector<std::string> standings(runs.size());
  std::ranges::transform(runs, standings.begin(), standing);
  return standings;
}

Json to_json(const ErrorBudget& budget) {
  const auto or_null = [](std::optional<double> limit) { return limit ? Json(*limit) : Json(); };
  return budget.is_set() ? Json{{"max_ulp", or_null(budget.max_ulp)}, {"max_abs", or_null(budget.max_abs)}} : Json();
}

}  // namespace opclock
