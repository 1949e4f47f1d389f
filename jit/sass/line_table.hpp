#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opclock {

struct FileLine {
  /// An index of the table's files.
  std::size_t file = 0;
  int line = 0;

  bool operator==(const FileLine&) const = default;
};

/// The source of the code from `address` up to the next row's.
struct LineRow {
  std::uint64_t address = 0;
  /// From the innermost inlined call outwards.
  std::vector<FileLine> lines;
};

struct LineTable {
  /// Each with its folder.
  std::vector<std::string> files;
  std::vector<LineRow> rows;
};

/// Reads a cubin's .debug_line section: the rows of the function that is `code_bytes` long. Nothing if the section is
/// malformed, or does not hold exactly one such function.
std::optional<LineTable> read_line_table(std::string_view section, std::uint64_t code_bytes);

}  // namespace opclock
