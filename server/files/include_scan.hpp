#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace opclock {

/// "name" or <name>, and where it stands in its text, delimiters included.
struct HeaderName {
  std::string name;
  bool quoted = false;
  std::size_t offset = 0;

  [[nodiscard]] std::size_t size() const { return name.size() + 2; }
};

/// The headers that a text may reach, on either side of any #if.
struct IncludeScan {
  /// After #include, and in __has_include.
  std::vector<HeaderName> includes;
  /// The macros of `#include MACRO`.
  std::vector<std::string> computed;
  /// The macros whose value starts with what could be a header's name.
  std::vector<std::pair<std::string, HeaderName>> macros;
};

/// Takes any text with LF line ends, and passes over comments and literals.
IncludeScan scan_includes(std::string_view text);

}  // namespace opclock
