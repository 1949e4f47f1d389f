#include "jit/source/outline.hpp"

#include <algorithm>
#include <ranges>

namespace opclock {
namespace {

using Item = Outline::Item;

/// The tokens of the code. Where each branch of an `#if` opens a bracket of its own, only the first branch counts.
Tokens code_tokens(std::string_view text) {
  struct Conditional {
    int depth = 0;
    bool is_skipped = false;
  };
  Tokens tokens;
  std::vector<Conditional> open;
  int depth = 0;
  for (const Token& token : tokenize_header(text)) {
    if (token.kind == TokenKind::directive) {
      const std::string_view word = directive_name(token);
      if (word.starts_with("if")) open.push_back({depth});
      if (word.starts_with("el") && !open.empty()) open.back().is_skipped |= depth != open.back().depth;
      if (word == "endif" && !open.empty()) open.pop_back();
    } else if (std::ranges::none_of(open, &Conditional::is_skipped)) {
      depth += static_cast<int>(is_any(token, {"(", "{"})) - static_cast<int>(is_any(token, {")", "}"}));
      tokens.push_back(token);
    }
  }
  return tokens;
}

class Outliner {
 public:
  Outliner(Outline& outline, const MacroTable& macros)
      : items_(outline.items), tokens_(outline.tokens), macros_(macros) {
    std::vector<std::size_t> open;
    partners_.resize(tokens_.size(), tokens_.size() - 1);
    for (std::size_t at = 0; at < tokens_.size(); ++at) {
      if (is_any(tokens_[at], {"(", "[", "{"})) open.push_back(at);
      if (!is_any(tokens_[at], {")", "]", "}"}) || open.empty()) continue;
      partners_[open.back()] = at;
      open.pop_back();
    }
  }

  void read_scope(std::size_t at, std::size_t end, std::optional<std::size_t> parent, int depth) {
    constexpr int deepest = 100;
    while (at < end && depth < deepest) {
      if (const std::size_t next = after_structure(at); next != at) {
        at = next;
        continue;
      }
      Item item = read_item(at, end);
      item.parent = parent;
      items_.push_back(item);
      if (item.kind == Item::Kind::type && item.body != 0)
        read_scope(item.body + 1, item.body_end, items_.size() - 1, depth + 1);
      at = item.last + 1;
    }
  }

 private:
  [[nodiscard]] const Token& token(std::size_t at) const {
    static const Token none;
    return at < tokens_.size() ? tokens_[at] : none;
  }

  /// Passes over what opens or closes a namespace, and the like. A namespace's declarations are read as any others.
  [[nodiscard]] std::size_t after_structure(std::size_t at) const {
    const Token& word = token(at);
    if (is_any(word, {"}", ";"})) return at + 1;
    if (is_any(word, {"public", "protected", "private"}) && token(at + 1).is(":")) return at + 2;
    if (word.is("extern") && token(at + 1).kind == TokenKind::literal && token(at + 2).is("{")) return at + 3;
    if (word.is("namespace") || (word.is("inline") && token(at + 1).is("namespace"))) {
      std::size_t next = at;
      while (next < tokens_.size() && !is_any(token(next), {"{", "=", ";"})) ++next;
      return token(next).is("{") ? next + 1 : at;
    }
    const auto yields = [&](std::string_view part) { return macros_.yields(word.text, part); };
    if (word.kind != TokenKind::identifier ||
        !std::ranges::any_of(std::array{"namespace", "}", ";", "_Pragma"}, yields))
      return at;
    return (token(at + 1).is("(") ? partners_[at + 1] : at) + 1;
  }

  /// The `>` that closes the `<` at `at`, or else `at`.
  [[nodiscard]] std::size_t closing_angle(std::size_t at, std::size_t end) const {
    int open = 0;
    for (std::size_t next = at; next < end && !is_any(token(next), {";", "}"}); ++next) {
      if (is_any(token(next), {"(", "[", "{"})) next = partners_[next];
      open += static_cast<int>(token(next).is("<") && token(next - 1).kind == TokenKind::identifier);
      if (token(next).is(">") && --open == 0) return next;
    }
    return at;
  }

  [[nodiscard]] bool is_attribute(const Token& word) const {
    return is_any(word, {"alignas", "__align__", "__attribute__", "__declspec", "decltype", "noexcept", "requires",
                         "explicit", "__launch_bounds__", "__maxnreg__", "__cluster_dims__", "final"}) ||
           macros_.is_macro(word.text);
  }

  [[nodiscard]] bool starts_item(const Token& word) const {
    return is_any(word, {"template", "struct", "class", "namespace", "inline", "void", "__host__", "__global__"}) ||
           macros_.yields(word.text, "__device__");
  }

  /// Reads up to a function's parameters, a class's bases or body, or a variable's initialiser.
  std::size_t read_head(Item& item, std::size_t at, std::size_t end) const {
    bool is_class = false;
    for (; at < end && !is_any(token(at), {";", "{", "}", "=", ":"}); ++at) {
      const Token& word = token(at);
      if (word.is("operator")) {
        item.name = word.text;
        at += token(at + 1).is("(") ? 2 : 1;
        while (at < end && !is_any(token(at), {"(", ";"})) ++at;
        item.parameters = token(at).is("(") ? at : 0;
        break;
      }
      if (word.is("(") && !is_attribute(token(at - 1)) && !is_any(token(at + 1), {"*", "&"})) {
        item.parameters = at;
        break;
      }
      is_class |= is_any(word, {"class", "struct", "union"}) && !token(at - 1).is("enum");
      if (word.kind == TokenKind::identifier && !is_attribute(word)) item.name = word.text;
      if (is_any(word, {"(", "["})) at = partners_[at];
      if (word.is("<")) at = closing_angle(at, end);
    }
    if (item.parameters != 0) {
      item.kind = Item::Kind::function;
      item.parameters_end = partners_[item.parameters];
      return item.parameters_end + 1;
    }
    if (is_class && is_any(token(at), {"{", ":"})) item.kind = Item::Kind::type;
    // A macro that opens a function, as `TEST(a, b) {` does.
    if (!is_class && token(at).is("{") && token(at - 1).is(")")) item.kind = Item::Kind::function;
    return at;
  }

  [[nodiscard]] Item read_item(std::size_t at, std::size_t end) const {
    Item item{.first = at};
    for (std::size_t next = at; next < end; ++next) {
      if (token(next).is("template") && token(next + 1).is("<")) {
        next = closing_angle(next + 1, end);
        at = next + 1;
      } else if (!macros_.is_macro(token(next).text)) {
        break;
      }
    }
    item.after_template = at;
    bool has_value = false;
    for (at = read_head(item, at, end); at < end && !is_any(token(at), {";", "}"}); ++at) {
      const Token& word = token(at);
      has_value |= word.is("=");
      if (word.is(":") && item.colon == 0 && !has_value) item.colon = at;
      if (!is_any(word, {"(", "[", "{"})) continue;
      const bool initialises_member = item.kind == Item::Kind::function && item.colon != 0 &&
                                      (token(at - 1).kind == TokenKind::identifier || token(at - 1).is(">"));
      if (word.is("{") && item.kind != Item::Kind::other && item.body == 0 && !has_value && !initialises_member) {
        item.body = at;
        item.body_end = partners_[at];
      }
      at = partners_[at];
      // A class that lacks its semicolon must not swallow what follows.
      if (item.body != 0 && (item.kind == Item::Kind::function || starts_item(token(at + 1)))) break;
    }
    const bool is_closed = token(at).is(";") || (item.body != 0 && at == item.body_end);
    item.last = std::max(item.first, std::min(is_closed ? at : at - 1, end - 1));
    if (item.kind == Item::Kind::type && item.body != 0 && item.last > item.body_end + 1)
      item.name = token(item.last - 1).text;
    return item;
  }

  std::vector<Item>& items_;
  const Tokens& tokens_;
  const MacroTable& macros_;
  /// The bracket that closes each opening one.
  std::vector<std::size_t> partners_;
};

}  // namespace

void MacroTable::add_header(std::string_view text) {
  constexpr std::string_view word = "define";
  for (std::size_t at = 0; (at = find_word(text, word, at)) != std::string_view::npos; ++at) {
    const std::size_t mark = at == 0 ? at : text.find_last_not_of(" \t", at - 1);
    if (mark == std::string_view::npos || text[mark] != '#') continue;
    std::string_view line = text.substr(at + word.size());
    line = line.substr(0, line_length(line));
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    const std::string_view name = line.substr(0, line.find_first_of(" \t\r(\\"));
    add(name, line.substr(name.size()));
  }
}

bool MacroTable::yields(std::string_view name, std::string_view token) const {
  if (name == token) return true;
  const auto [first, end] = bodies_.equal_range(name);
  if (first == end) return false;
  // While a macro is being looked into it counts as empty, which ends a cycle.
  const auto [known, is_new] = known_.try_emplace({first->first, token}, false);
  if (!is_new) return known->second;
  for (const auto& [ignored, body] : std::ranges::subrange(first, end)) {
    for (const Token& part : tokenize_header(body)) {
      if (yields(part.text, token)) return known->second = true;
    }
  }
  return false;
}

Outline outline_of(std::string_view text, const MacroTable& macros) {
  Outline outline{code_tokens(text)};
  Outliner(outline, macros).read_scope(0, outline.tokens.size(), std::nullopt, 0);
  return outline;
}

}  // namespace opclock
