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

Diagnostic diagnostic_at(std::string_view text, std::size_t offset, const std::string& field, std::string message);

bool is_any(const Token& token, std::initializer_list<std::string_view> spellings);

/// Whether a word is a C++ keyword that names or qualifies a type.
bool is_type_keyword(std::string_view word);

}  // namespace opclock
