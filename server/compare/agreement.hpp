#pragma once

#include <optional>
#include <string>

#include "server/files/file_set.hpp"

namespace opclock {

/// A reference is compiled with the variant's declarations and macros, and with no flag that changes arithmetic.
/// Where the baseline's expression would then mean something else, this says what the variant lacks: "to have ...".
std::optional<std::string> why_not_reference(const SlimRequest& baseline, const SlimRequest& variant);

/// Whether a flag may change results, as fast math does.
bool has_arithmetic_flag(const Request& request);

}  // namespace opclock
