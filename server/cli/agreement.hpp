#pragma once

#include <optional>
#include <string>

#include "jit/request/request.hpp"

namespace opclock {

/// A reference is compiled with the variant's declarations and macros, and with no flag that changes arithmetic.
/// Where the baseline's expression would then mean something else, this says what the variant lacks: "to have ...".
std::optional<std::string> why_not_reference(const Request& baseline, const Request& variant);

}  // namespace opclock
