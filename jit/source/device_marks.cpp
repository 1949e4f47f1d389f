#include "jit/source/device_marks.hpp"

#include <algorithm>
#include <span>
#include <vector>

#include "jit/source/tokens.hpp"

namespace opclock {
namespace {

using Span = std::span<const Token>;

/// What follows a leading `template <...>`, attribute or `extern "C"`.
Span without_preface(Span tokens) {
  while (tokens.size() > 1) {
    if (tokens[0].is("extern") && tokens[1].kind == TokenKind::literal) {
      tokens = tokens.subspan(2);
      continue;
    }
    const bool is_template = tokens[0].is("template") && tokens[1].is("<");
    if (!is_template && !tokens[0].is("[")) break;
    int angles = 0;
    const auto closes = [&](const Token& token) {
      if (token.depth > tokens[0].depth) return false;
      angles += token.is("<") ? 1 : token.is(">") ? -1 : 0;
      return angles <= 0 && is_any(token, {">", "]"});
    };
    const auto last = std::ranges::find_if(tokens, closes);
    tokens = last == tokens.end() ? Span() : Span(last + 1, tokens.end());
  }
  return tokens;
}

/// The start of a declaration: up to its body, initialiser or semicolon.
struct Head {
  std::size_t length = 0;
  bool is_function = false;
  bool names_space = false;
};

Head read_head(Span tokens, const std::vector<std::string_view>& spaces) {
  Head head;
  for (; head.length < tokens.size(); ++head.length) {
    const Token& token = tokens[head.length];
    if (token.depth > tokens[0].depth) continue;
    if (is_any(token, {"{", ";"}) || (token.is("=") && !head.is_function)) break;
    head.names_space |= std::ranges::contains(spaces, token.text);
    const bool is_specifier =
        head.length > 0 && is_any(tokens[head.length - 1], {"alignas", "__align__", "__attribute__", "decltype"});
    head.is_function |= token.is("operator") || (token.is("(") && !is_specifier);
  }
  return head;
}

/// The index of the next token that is `spelling` at the depth of the first.
std::size_t find_outside(Span tokens, std::size_t from, std::string_view spelling) {
  while (from < tokens.size() && !(tokens[from].is(spelling) && tokens[from].depth == tokens[0].depth)) ++from;
  return from;
}

/// How many tokens a function takes. A constructor's initialisers may have braces of their own.
std::size_t function_length(Span tokens, std::size_t head) {
  if (head == tokens.size() || tokens[head].is(";")) return head + 1;
  std::size_t end = find_outside(tokens, head, "}");
  while (end + 1 < tokens.size() && is_any(tokens[end + 1], {",", "{"})) end = find_outside(tokens, end + 1, "}");
  return end + 1;
}

class Marker {
 public:
  explicit Marker(Tokens& tokens) {
    for (const Token& token : tokens) {
      const Tokens words =
          token.kind == TokenKind::directive ? tokenize(token.text.substr(1), "").value_or(Tokens()) : Tokens();
      const auto is_space = [&](const Token& word) { return std::ranges::contains(spaces_, word.text); };
      if (words.size() > 2 && words[0].is("define") && std::ranges::any_of(words, is_space))
        spaces_.push_back(words[1].text);
    }
    std::erase_if(tokens, [](const Token& token) { return token.kind == TokenKind::directive; });
    scan(tokens, false);
  }

  /// Where the marks go, in order.
  [[nodiscard]] const std::vector<std::size_t>& offsets() const { return offsets_; }

 private:
  void scan(Span tokens, bool in_class) {
    for (tokens = without_preface(tokens); !tokens.empty(); tokens = without_preface(tokens)) {
      const Head head = read_head(tokens, spaces_);
      const Span words = tokens.first(head.length);
      const auto has = [&](std::initializer_list<std::string_view> spellings) {
        return std::ranges::any_of(words, [&](const Token& word) { return is_any(word, spellings); });
      };
      const bool has_body = head.length < tokens.size() && tokens[head.length].is("{");
      std::size_t length = find_outside(tokens, head.length, ";") + 1;
      if (is_any(tokens[0], {"public", "private", "protected"})) {
        length = 2;
      } else if (is_any(tokens[0], {";", "using", "static_assert", "concept"}) || (has({"typedef"}) && !has_body)) {
        // It declares neither a function nor a variable.
      } else if (head.is_function) {
        length = function_length(tokens, head.length);
        const bool is_defaulted =
            length >= 2 && length <= tokens.size() && is_any(tokens[length - 2], {"default", "delete"});
        if (!head.names_space && !is_defaulted) offsets_.push_back(tokens[0].offset);
      } else if (has_body && (words.empty() || has({"namespace", "struct", "class", "union", "enum"}))) {
        const std::size_t end = find_outside(tokens, head.length, "}");
        const bool is_namespace = words.empty() || has({"namespace"});
        if (!has({"enum"})) scan(tokens.subspan(head.length + 1, end - head.length - 1), !is_namespace);
        if (is_namespace) length = end + 1;
      } else if (!in_class && !head.names_space &&
                 !is_any(tokens[0], {"namespace", "struct", "class", "union", "enum"})) {
        // Device code can read a plain constant as it is.
        if (!has({"const", "constexpr"}) || has({"["}) || has_body ||
            (head.length + 1 < tokens.size() && tokens[head.length + 1].is("{"))) {
          offsets_.push_back(tokens[0].offset);
        }
      }
      tokens = tokens.subspan(std::min(length, tokens.size()));
    }
  }

  /// With the macros that hold one of them.
  std::vector<std::string_view> spaces_{"__device__", "__host__",     "__global__",
                                        "__shared__", "__constant__", "__managed__"};
  std::vector<std::size_t> offsets_;
};

}  // namespace

std::string with_device_marks(std::string_view source) {
  Tokens tokens = tokenize(source, "").value_or(Tokens());
  std::string marked;
  std::size_t copied = 0;
  for (const Marker marker(tokens); const std::size_t offset : marker.offsets()) {
    marked.append(source.substr(copied, offset - copied)).append("__device__ ");
    copied = offset;
  }
  return marked.append(source.substr(copied));
}

}  // namespace opclock
