#pragma once

#include <span>
#include <string>

#include "jit/support/json.hpp"

// Runs for pasting into a review: a table, and under it all that its cells lack or cut short, from the code to the
// notes. They take whole runs, though without the annotated listings will do.
namespace opclock {

std::string runs_markdown(std::span<const Json> runs);

/// `comparison` is what compare_runs made of `runs`.
std::string comparison_markdown(const Json& comparison, std::span<const Json> runs);

}  // namespace opclock
