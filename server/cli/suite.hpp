#pragma once

#include <string>
#include <vector>

#include "jit/support/json.hpp"

namespace opclock {

/// A request, and what must be true of each of its runs.
struct Case {
  std::string name;
  Json request;
  /// By the path of a run's member: a value, or `{"min": ..., "max": ...}`.
  Json expect = Json::object();
};

/// Takes `{name, request, expect}` or a bare request. Throws, with a message for the user, if it is malformed.
Case parse_case(const Json& entry);

/// What is wrong with a run, in words; empty if nothing is.
std::vector<std::string> unmet_expectations(const Case& test, const Json& run);

/// The figures of a run that are kept in a baseline, in the run's own shape.
Json baseline_of(const Json& run);

/// In what ways a run is worse than its baseline, by more than `tolerance_percent`.
std::vector<std::string> regressions(const Json& baseline, const Json& run, double tolerance_percent);

}  // namespace opclock
