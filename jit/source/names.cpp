#include "jit/source/names.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace opclock {
namespace {

const Token& token_at(const Tokens& tokens, std::size_t index) {
  static const Token none;
  return index < tokens.size() ? tokens[index] : none;
}

bool begins_statement(const Tokens& tokens, std::size_t index) {
  const Token& before = token_at(tokens, index - 1);
  return index == 0 || is_any(before, {";", "{", "}", "const", "::"}) || before.kind == TokenKind::directive ||
         (before.is("(") && token_at(tokens, index - 2).is("for"));
}

/// Whether the name at `index` follows a type: `float t`, `Pair* p`, `array<int, 2> v`.
bool follows_type(const Tokens& tokens, std::size_t index) {
  std::size_t at = index - 1;
  while (is_any(token_at(tokens, at), {"*", "&", "&&"})) --at;
  const Token& type = token_at(tokens, at);
  if (type.is(">")) return is_any(token_at(tokens, index + 1), {"=", "{"});
  if (type.kind != TokenKind::identifier ||
      is_any(type, {"return", "else", "case", "do", "sizeof", "and", "or", "not", "xor"}))
    return false;
  // `x * y` is a product unless it is plainly a declaration.
  return at == index - 1 || is_type_keyword(type.text) ||
         (begins_statement(tokens, at) && token_at(tokens, index + 1).is("="));
}

/// The names that tokens declare, each with its token's index. Covers `float s, c;` and `auto [p, q]`.
std::vector<std::size_t> declared_indices(const Tokens& tokens) {
  std::vector<std::size_t> found;
  std::set<int> declaring_depths;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    declaring_depths.erase(declaring_depths.lower_bound(token.depth + (token.is(";") ? 0 : 1)), declaring_depths.end());
    if (token.kind != TokenKind::identifier || is_type_keyword(token.text)) continue;
    const Token& before = token_at(tokens, at - 1);
    const bool listed = declaring_depths.contains(token.depth) &&
                        (before.is(",") || (before.is("*") && token_at(tokens, at - 2).is(",")));
    const bool bound = before.is("[") && (token_at(tokens, at - 2).is("auto") || token_at(tokens, at - 3).is("auto"));
    if (listed || bound || follows_type(tokens, at)) {
      found.push_back(at);
      declaring_depths.insert(token.depth);
    }
  }
  return found;
}

/// Adds the variables of the `__shared__` declaration whose specifier is at `index`.
void add_shared_variables(const Tokens& tokens, std::size_t index, std::vector<std::string>& names) {
  int angles = 0;
  for (std::size_t at = index + 1; at < tokens.size() && !(tokens[at].is(";") && tokens[at].depth == 0); ++at) {
    if (tokens[at].depth > 0) continue;
    angles += static_cast<int>(tokens[at].is("<")) - static_cast<int>(tokens[at].is(">"));
    if (angles == 0 && tokens[at].kind == TokenKind::identifier && is_any(token_at(tokens, at + 1), {"[", ",", ";"})) {
      names.emplace_back(tokens[at].text);
    }
  }
}

}  // namespace

Names macro_names(const Tokens& tokens) {
  Names names;
  for (const Token& token : tokens) {
    if (token.kind != TokenKind::directive) continue;
    const std::string_view line = token.text.substr(1);
    const auto words = tokenize(line.substr(0, line.find_first_of("(\"'/\\[{")), "");
    if (words && words->size() >= 2 && (*words)[0].is("define") && (*words)[1].kind == TokenKind::identifier)
      names.emplace((*words)[1].text);
  }
  return names;
}

PreludeNames prelude_names(const Tokens& prelude) {
  PreludeNames names{.declared = macro_names(prelude)};
  bool in_enum = false;
  for (std::size_t at = 0; at < prelude.size(); ++at) {
    const Token& token = prelude[at];
    if (token.depth == 0) in_enum = token.is("enum") || (in_enum && !token.is(";") && !token.is("class"));
    if (token.kind != TokenKind::identifier) continue;
    if (token.depth == 0 && token.is("__shared__")) add_shared_variables(prelude, at, names.shared_variables);
    const Token& before = token_at(prelude, at - 1);
    const bool enumerator = in_enum && token.depth == 1 && is_any(before, {"{", ","});
    const bool after_body =
        token.depth == 0 && is_any(before, {"}", "*", ">"}) && is_any(token_at(prelude, at + 1), {";", "[", "="});
    if (enumerator || after_body) names.declared.emplace(token.text);
  }
  for (const std::size_t at : declared_indices(prelude)) {
    const bool template_parameter =
        is_any(token_at(prelude, at + 1), {">", ","}) && is_any(token_at(prelude, at - 2), {"<", ","});
    if (prelude[at].depth == 0 && !template_parameter) names.declared.emplace(prelude[at].text);
  }
  return names;
}

Names undeclared_letters(const Tokens& code) {
  const std::vector<std::size_t> declarations = declared_indices(code);
  const Names macros = macro_names(code);
  Names letters;
  // Each local name, with the depth outside which it is no longer known.
  std::vector<std::pair<std::string_view, int>> locals;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const Token& token = code[at];
    if (token.is("}") || token.is(";"))
      std::erase_if(locals, [&](const auto& local) { return local.second > token.depth; });
    if (token.kind != TokenKind::identifier || token.text.size() != 1 || std::isalpha(token.text[0]) == 0) continue;
    if (std::ranges::binary_search(declarations, at)) {
      const bool bound = is_any(token_at(code, at + 1), {"]"}) || token_at(code, at - 1).is("[");
      locals.emplace_back(token.text, token.depth - (bound ? 1 : 0));
    }
    const bool is_local = std::ranges::any_of(locals, [&](const auto& local) { return local.first == token.text; });
    const bool is_member = is_any(token_at(code, at - 1), {".", "->", "::"});
    const bool is_callee = is_any(token_at(code, at + 1), {"(", "::", "{"});
    if (!is_local && !is_member && !is_callee && !macros.contains(token.text)) letters.emplace(token.text);
  }
  return letters;
}

bool is_statements(const Tokens& code) {
  const auto last = std::ranges::find_last_if(code, [](const Token& token) { return !token.is(";"); }).begin();
  if (last == code.end()) return true;
  const bool keyword = is_any(code[0], {"return", "if", "for", "while", "do", "switch", "asm", "__asm__", "{"});
  return keyword || code[0].kind == TokenKind::directive ||
         std::any_of(code.begin(), last, [](const Token& token) { return token.depth == 0 && token.is(";"); });
}

}  // namespace opclock
