#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace opclock {

/// The source of the code from `address` up to the next row's.
struct LineRow {
  std::uint64_t address = 0;
  /// Lines of one file, from the innermost inlined call outwards. Lines of other files are left out.
  std::vector<int> lines;
};

/// Reads a cubin's .debug_line section: the rows of the function that is `code_bytes` long, with the lines of `file`.
/// Nothing if the section is malformed, or does not hold exactly one such function.
std::optional<std::vector<LineRow>> read_line_table(std::string_view section, std::string_view file,
                                                    std::uint64_t code_bytes);

}  // namespace opclock
