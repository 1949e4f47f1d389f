#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace opclock {

/// The one spelling of an allowed compiler flag ("--ftz=true", "-DN=4"), or nothing if it is not allowed.
std::optional<std::string> canonical_flag(std::string_view flag);

/// The allowed flags, for an error message.
std::string_view allowed_flags();

bool is_identifier(std::string_view text);

/// Whether `text` can stand after `#define NAME` without reaching past its line.
bool is_macro_value(std::string_view text);

}  // namespace opclock
