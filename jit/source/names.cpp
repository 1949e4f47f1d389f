#include "jit/source/names.hpp"

#include <algorithm>
#include <array>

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
  // In `__shared__ half h`, the type follows a word too.
  const Token& after = token_at(tokens, index + 1);
  if ((after.kind == TokenKind::identifier && !after.is("final")) || is_any(after, {"*", "&", "::"})) return false;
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

/// Whether the name at `index` is plainly a type: it is followed by a declared name, or stands in a cast.
bool is_type_name(const Tokens& tokens, std::size_t index, const std::vector<std::size_t>& declarations) {
  std::size_t next = index + 1;
  while (is_any(token_at(tokens, next), {"*", "&"})) ++next;
  const Token& cast = token_at(tokens, index + 2);
  const bool is_cast = token_at(tokens, index - 1).is("(") && token_at(tokens, index + 1).is(")") &&
                       token_at(tokens, index - 2).kind != TokenKind::identifier &&
                       (cast.kind == TokenKind::identifier || cast.kind == TokenKind::literal || cast.is("("));
  return is_cast || std::ranges::binary_search(declarations, next);
}

/// Whether the name at `index` reads as `f<1>(x)`, and not as the start of comparisons such as `a < b && c > (d)`.
bool is_template_call(const Tokens& tokens, std::size_t index) {
  const Token& name = tokens[index];
  if (!token_at(tokens, index + 1).is("<")) return false;
  // Only the spacing tells `f<1, 2>(x)` from the arguments in `g(a < b, c > (d))`.
  const bool takes_list = tokens[index + 1].offset == name.offset + name.text.size();
  int angles = 0;
  for (std::size_t at = index + 1; at < tokens.size() && tokens[at].depth >= name.depth; ++at) {
    const Token& token = tokens[at];
    if (token.depth > name.depth) continue;
    if (is_any(token, {";", "?", ":", "=", "==", "&&", "&", "|", "^", "and", "or", "xor"}) ||
        (token.is(",") && !takes_list))
      return false;
    angles += static_cast<int>(token.is("<")) - static_cast<int>(token.is(">"));
    if (angles == 0) return token_at(tokens, at + 1).is("(");
  }
  return false;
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

Names undeclared_names(const Tokens& code) {
  const std::vector<std::size_t> declarations = declared_indices(code);
  const Names macros = macro_names(code);
  Names names;
  // Each local name, with the depth outside which it is no longer known.
  std::vector<std::pair<std::string_view, int>> locals;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const Token& token = code[at];
    if (token.is("}") || token.is(";"))
      std::erase_if(locals, [&](const auto& local) { return local.second > token.depth; });
    if (token.kind != TokenKind::identifier) continue;
    if (std::ranges::binary_search(declarations, at)) {
      const bool bound = is_any(token_at(code, at + 1), {"]"}) || token_at(code, at - 1).is("[");
      locals.emplace_back(token.text, token.depth - (bound ? 1 : 0));
    }
    const bool is_local = std::ranges::any_of(locals, [&](const auto& local) { return local.first == token.text; });
    const bool is_member = is_any(token_at(code, at - 1), {".", "->", "::"});
    const bool is_callee = is_any(token_at(code, at + 1), {"(", "::", "{"}) || is_template_call(code, at);
    if (!is_local && !is_member && !is_callee && !is_type_name(code, at, declarations) && !macros.contains(token.text))
      names.emplace(token.text);
  }
  return names;
}

std::vector<std::string> last_declared_names(const Tokens& code) {
  std::size_t start = 0;
  bool has_lambda = false;
  for (std::size_t at = 0; at + 1 < code.size(); ++at) {
    const Token& next = code[at + 1];
    has_lambda |= code[at].is("]") && is_any(next, {"(", "{", "<"});
    if (code[at].is("return") && (code[at].depth == 0 || !has_lambda)) return {};
    const bool ends_statement = code[at].is(";") || code[at].kind == TokenKind::directive ||
                                (code[at].is("}") && next.kind == TokenKind::identifier);
    if (code[at].depth == 0 && ends_statement) start = at + 1;
  }
  const Tokens last(code.begin() + static_cast<std::ptrdiff_t>(start), code.end());
  if (last.empty() || last[0].kind != TokenKind::identifier ||
      is_any(last[0],
             {"if",     "else",  "for",  "while", "do",        "switch", "asm",    "__asm__",    "using",     "typedef",
              "struct", "class", "enum", "union", "namespace", "static", "extern", "__shared__", "constexpr", "goto"}))
    return {};
  std::vector<std::string> names;
  int angles = 0;
  const std::vector<std::size_t> declarations = declared_indices(last);
  for (std::size_t at = 0; at < last.size(); ++at) {
    if (last[at].depth == 0) angles += static_cast<int>(last[at].is("<")) - static_cast<int>(last[at].is(">"));
    if (last[at].depth == 0 && last[at].is("=") && names.empty()) break;
    const bool is_bound = last[at].depth == 1 && last[0].is("auto") && is_any(token_at(last, at + 1), {",", "]"});
    const bool is_in_template = angles > 0 && !names.empty();
    if ((last[at].depth == 0 || is_bound) && !is_in_template && std::ranges::binary_search(declarations, at))
      names.emplace_back(last[at].text);
  }
  return names;
}

bool is_statements(const Tokens& code) {
  const auto last = std::ranges::find_last_if(code, [](const Token& token) { return !token.is(";"); }).begin();
  if (last == code.end()) return true;
  const bool keyword = is_any(code[0], {"return", "if", "for", "while", "do", "switch", "asm", "__asm__", "{"});
  return keyword || code[0].kind == TokenKind::directive ||
         std::any_of(code.begin(), last, [](const Token& token) { return token.depth == 0 && token.is(";"); });
}

}  // namespace opclock
