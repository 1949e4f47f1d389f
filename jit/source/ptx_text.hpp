#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace opclock {

/// An instruction or directive without its semicolon, a label with its colon, or a brace. It may hold comments.
struct PtxStatement {
  std::string_view text;
  std::size_t offset = 0;
};

/// What stands at the top level of a PTX module.
struct PtxItem {
  enum class Kind : std::uint8_t { function, kernel, data, other };
  Kind kind = Kind::other;
  std::string_view name;
  /// All of it before its body.
  std::string_view head;
  /// Without its own braces.
  std::vector<PtxStatement> body;
  bool has_body = false;
  std::size_t begin = 0;
  std::size_t end = 0;
};

// These take any text, and give views of it.
std::vector<PtxStatement> ptx_statements(std::string_view text);
/// The item that starts at `at`, or after blanks and comments. It ends where it begins only at the end of the text.
PtxItem ptx_item_at(std::string_view text, std::size_t at);
std::vector<PtxItem> ptx_items(std::string_view text);

/// The names, numbers, opcodes and directives of a statement, and each other character but blanks.
std::vector<std::string_view> ptx_words(std::string_view statement);

}  // namespace opclock
