#pragma once

#include <cstdint>
#include <expected>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "jit/support/error.hpp"

namespace opclock {

enum class TokenKind : std::uint8_t { identifier, literal, punctuation, directive };

/// A piece of C++ text. Comments are dropped, and a preprocessor directive is one token.
struct Token {
  TokenKind kind = TokenKind::punctuation;
  /// A view of the text that was split.
  std::string_view text;
  std::size_t offset = 0;
  /// How many brackets are open around it. A bracket does not count itself.
  int depth = 0;

  [[nodiscard]] bool is(std::string_view spelling) const { return text == spelling; }
};

using Tokens = std::vector<Token>;

/// Splits one field of a request. Refuses what would leak out of the field or puzzle the compiler: an open comment
/// or bracket, typographic quotes and dashes, very deep nesting.
std::expected<Tokens, Diagnostic> tokenize(std::string_view text, const std::string& field);

/// Splits any text, and leaves every depth 0. A quote that is never closed counts as punctuation.
Tokens tokenize_header(std::string_view text);

/// "include" for `#include <x>`.
std::string_view directive_name(const Token& directive);

/// The `<x>` or `"x"` of an `#include`. Empty for any other token.
std::string_view included_header(const Token& token);

/// Where `word` next stands between characters that no name has.
std::size_t find_word(std::string_view text, std::string_view word, std::size_t from = 0);

/// The length of a line, with the lines that backslashes join to it.
std::size_t line_length(std::string_view text);

/// Turns some bytes into spaces, but for the ends of lines.
void blank_out(std::string& text, std::size_t begin, std::size_t end);

Diagnostic diagnostic_at(std::string_view text, std::size_t offset, const std::string& field, std::string message);

bool is_any(const Token& token, std::initializer_list<std::string_view> spellings);

/// Whether a word is a C++ keyword that names or qualifies a type.
bool is_type_keyword(std::string_view word);

}  // namespace opclock
