#pragma once

#include <span>
#include <string>

#include "jit/support/json.hpp"

namespace opclock {

/// A whole document, which has no script and loads nothing. `comparison` is what compare_runs made of `runs`.
std::string comparison_html(const Json& comparison, std::span<const Json> runs);

}  // namespace opclock
