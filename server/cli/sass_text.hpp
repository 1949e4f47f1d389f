#pragma once

#include <string>
#include <string_view>

#include "jit/support/json.hpp"

// Machine code, as text for a terminal. A style is one of those of --sass.
namespace opclock {

/// A run's listing, and then those of its figures that have their own.
std::string sass_text(const Json& run, std::string_view style);
/// Only the latter.
std::string own_sass_text(const Json& run, std::string_view style);

/// For two entries of a comparison.
std::string sass_diff_text(const Json& baseline, const Json& entry);

}  // namespace opclock
