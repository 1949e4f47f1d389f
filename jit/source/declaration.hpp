#pragma once

#include <expected>
#include <string>
#include <string_view>

#include "jit/support/error.hpp"

namespace opclock {

/// One item of `args`. The compiler works out its type and value; this is only what the generated source must know.
struct Declaration {
  /// "args[2]", or "type" for an operand that `expr` uses without a declaration.
  std::string field;
  /// The declaration without its closing semicolon or comment.
  std::string text;
  std::string name;
  /// False for `a = 1.5f`, which takes the request's `type`.
  bool has_type = true;
  bool has_initialiser = false;
  bool is_constexpr = false;
  bool is_array = false;
};

std::expected<Declaration, Diagnostic> parse_declaration(std::string_view text, const std::string& field);

}  // namespace opclock
