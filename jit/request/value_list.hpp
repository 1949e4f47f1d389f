#pragma once

#include <expected>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jit/support/json.hpp"

// Values as people type them, for a sweep's axis or an operand's range.
namespace opclock {

/// Splits "f<2,3>, g" at the commas outside (), [], {}, quotes and template arguments, and trims each value.
/// The error says what is wrong, such as "has an empty value".
std::expected<std::vector<std::string>, std::string> split_values(std::string_view text);

/// The values with each such as "1..4" written out as 1, 2, 3, 4. A range must not fall. Writing out stops
/// at one value more than `most`.
std::expected<std::vector<std::string>, std::string> expand_ranges(const std::vector<std::string>& values,
                                                                   std::size_t most);

/// An end of a range: a finite number, or a string with one as C++ writes it. Integers of 64 bits are kept exact.
std::optional<long double> parse_bound(const Json& value);

/// The inverse of parse_bound. An integer that a JSON reader with doubles alone would change is a string.
Json bound_json(long double bound);

}  // namespace opclock
