#pragma once

#include <string>
#include <string_view>

#include "jit/support/json.hpp"

namespace opclock {

/// String literals, one for each line. They hold printable ASCII alone, and no trigraph, so that every preprocessor
/// reads them alike.
std::string literal(std::string_view text);

/// What the run found, to compare with.
std::string figures_comment(const Json& result);

}  // namespace opclock
