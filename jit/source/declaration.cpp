#include "jit/source/declaration.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "jit/source/tokens.hpp"

namespace opclock {
namespace {

bool takes_parentheses(const Token& token) {
  static constexpr std::array<std::string_view, 4> words{"decltype", "alignas", "__align__", "__attribute__"};
  return std::ranges::contains(words, token.text);
}

/// The index of the token that follows the declared name.
std::size_t end_of_name(const Tokens& tokens) {
  int angles = 0;
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token.depth > 0) continue;
    angles += static_cast<int>(token.is("<")) - static_cast<int>(token.is(">"));
    const bool opens = token.is("{") || token.is("[") || (token.is("(") && !takes_parentheses(tokens[at - 1]));
    if (angles == 0 && (opens || token.is("=") || token.is(",") || token.is(";"))) return at;
  }
  return tokens.size();
}

/// A comma between template arguments is the only other one that can stand outside brackets.
const Token* second_declarator(const Tokens& tokens, std::size_t from) {
  int angles = 0;
  for (std::size_t at = from; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token.depth > 0) continue;
    angles += static_cast<int>(token.is("<")) - static_cast<int>(token.is(">"));
    if (token.is(";") || (token.is(",") && angles <= 0)) return &token;
  }
  return nullptr;
}

}  // namespace

std::expected<Declaration, Diagnostic> parse_declaration(std::string_view text, const std::string& field) {
  auto tokens = tokenize(text, field);
  if (!tokens) return std::unexpected(tokens.error());
  const auto fail = [&](std::size_t offset, std::string message) {
    return std::unexpected(diagnostic_at(text, offset, field, std::move(message)));
  };
  while (!tokens->empty() && (tokens->back().is(";") || tokens->back().is(","))) tokens->pop_back();

  const std::size_t end = tokens->empty() ? 0 : end_of_name(*tokens);
  const Token* name = end == 0 ? nullptr : &(*tokens)[end - 1];
  if (name == nullptr || name->kind != TokenKind::identifier || is_type_keyword(name->text)) {
    return fail(name == nullptr ? 0 : name->offset,
                "expected a declaration with a type and a name, such as float a = 1.5f");
  }
  if (const Token* extra = second_declarator(*tokens, end))
    return fail(extra->offset, "declare one operand in each string");

  Declaration declaration{field, std::string(text.substr(0, tokens->back().offset + tokens->back().text.size())),
                          std::string(name->text)};
  declaration.has_type = false;
  for (std::size_t at = 0; at + 1 < end; ++at) {
    const Token& token = (*tokens)[at];
    static constexpr std::array<std::string_view, 7> refused{"&",          "&&",         "static",      "extern",
                                                             "__shared__", "__device__", "__constant__"};
    if (token.depth == 0 && std::ranges::contains(refused, token.text)) {
      return fail(
          token.offset,
          std::format("an operand is a plain value, without {}; data in memory belongs in the prelude", token.text));
    }
    declaration.is_constexpr |= token.is("constexpr");
    declaration.has_type |= !token.is("const") && !token.is("constexpr");
  }
  if (!declaration.has_type && end > 1) return fail(name->offset, std::format("{} needs a type", name->text));
  declaration.is_array = end < tokens->size() && (*tokens)[end].is("[");
  declaration.has_initialiser = end < tokens->size() && !(declaration.is_array && tokens->back().is("]"));
  return declaration;
}

}  // namespace opclock
