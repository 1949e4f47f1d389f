#pragma once

#include <span>
#include <string>

#include "jit/support/json.hpp"

namespace opclock {

struct ReportSettings {
  /// "text", "json", "markdown" or "csv".
  std::string format = "text";
  /// "plain", "full", "annotated", "diff" or "none". Empty shows plain SASS for a few runs, and none for many.
  std::string sass;
};

void print_run(const Json& run, const ReportSettings& settings);

/// `comparison` is what compare_runs made of `runs`.
void print_comparison(const Json& comparison, std::span<const Json> runs, const ReportSettings& settings);

/// Whether a run came to its result, measured or not.
bool succeeded(const Json& run);

}  // namespace opclock
