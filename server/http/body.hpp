#pragma once

#include <cstddef>
#include <expected>
#include <string_view>

#include "jit/support/error.hpp"
#include "jit/support/json.hpp"

namespace opclock {

inline constexpr std::size_t max_body_bytes = std::size_t{4} << 20;

/// Reads JSON from someone else, within limits on nesting and count. The error names the likely slip.
std::expected<Json, Error> parse_body(std::string_view text);

}  // namespace opclock
