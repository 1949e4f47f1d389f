#pragma once

#include <span>
#include <string>
#include <vector>

#include "jit/support/json.hpp"

namespace opclock {

/// `[{field, values}]` for each field of the requests, GPUs and toolchains that is not the same in all the runs.
Json differing_fields(std::span<const Json> runs);

/// A short name for each run: its title or expression, and whatever tells it from others of that name.
std::vector<std::string> run_labels(std::span<const Json> runs);

/// "x", "x, y and z", or "x and 5 others".
std::string name_some(std::span<const std::string> labels);

/// `[{axis, label, points: [{run, value, x}]}]`: a curve for each set of runs that differ only in one sweep value.
Json sweep_curves(std::span<const Json> runs);

}  // namespace opclock
