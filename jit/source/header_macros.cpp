#include "jit/source/header_macros.hpp"

#include <algorithm>
#include <format>
#include <optional>

namespace opclock {
namespace {

enum class Use : std::uint8_t { none, own, reads };

/// Whether the word at `at` stands in an `#if` or `#elif`.
bool is_tested(std::string_view text, std::size_t at) {
  std::size_t start = text.rfind('\n', at) + 1;
  while (start >= 2 && text[start - 2] == '\\') start = text.rfind('\n', start - 2) + 1;
  std::string_view line = text.substr(start, at - start);
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  if (!line.starts_with('#') || line.contains("//") || line.contains("__has_include")) return false;
  line.remove_prefix(std::min(line.find_first_not_of("# \t"), line.size()));
  return line.starts_with("if") || line.starts_with("elif");
}

/// The tokens of a header, with those of its directives in their place.
Tokens words_of(std::string_view text) {
  Tokens words;
  for (const Token& token : tokenize_header(text)) {
    if (token.kind != TokenKind::directive) {
      words.push_back(token);
    } else if (const Tokens parts = tokenize_header(token.text.substr(1)); !parts.empty() && !parts[0].is("include")) {
      words.push_back({.text = "#"});
      words.insert(words.end(), parts.begin(), parts.end());
      words.push_back({.text = "\n"});
    }
  }
  return words;
}

/// Whether a word is in the list of `#define F(a, b)` or of `auto [a, b]`.
bool is_listed(const Tokens& words, std::size_t at) {
  while (at > 0 && (words[at].kind == TokenKind::identifier || words[at].is(","))) --at;
  if (words[at].is("["))
    return at >= 1 && (words[at - 1].is("auto") || (at >= 2 && words[at - 1].is("&") && words[at - 2].is("auto")));
  return at >= 2 && words[at].is("(") && words[at - 2].is("define") &&
         words[at - 1].text.end() == words[at].text.begin();
}

bool is_declared(const Tokens& words, std::size_t at) {
  if (at == 0 || at + 1 == words.size()) return false;
  const Token& before = words[at - 1];
  const Token& after = words[at + 1];
  if (after.is("=") || is_listed(words, at)) return true;
  const bool follows_type = before.is(".")
                                ? at >= 2 && words[at - 2].is(".")
                                : before.kind == TokenKind::identifier &&
                                      !is_any(before, {"return", "case", "else", "const", "volatile", "new",
                                                       "namespace", "unsigned", "sizeof", "and", "or", "not"});
  return follows_type && is_any(after, {",", ">", ")", ";"});
}

/// Whether `A ## B` could make the name of this word and another.
bool is_pasted_into(const Tokens& words, std::size_t at, std::string_view name) {
  const std::string_view word = words[at].text;
  if (word.size() < 2 || at < 2 || at + 2 >= words.size()) return false;
  return (name.starts_with(word) && words[at + 1].is("#") && words[at + 2].is("#")) ||
         (name.ends_with(word) && words[at - 1].is("#") && words[at - 2].is("#"));
}

Use use_in(const Tokens& words, std::string_view name) {
  Use use = Use::none;
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!words[at].is(name)) {
      if (use == Use::none && is_pasted_into(words, at, name)) use = Use::reads;
    } else if (is_declared(words, at)) {
      return Use::own;
    } else if (at > 0 && is_any(words[at - 1], {".", "->", "::"})) {
      if (use == Use::none) use = Use::own;
    } else {
      use = Use::reads;
    }
  }
  return use;
}

/// `words` are made on first need.
Use use_in(std::string_view text, std::optional<Tokens>& words, std::string_view name, HeaderMacros::Reader reader) {
  bool is_mentioned = false;
  for (std::size_t at = 0; (at = find_word(text, name, at)) != std::string_view::npos; ++at) {
    if (is_tested(text, at)) return Use::reads;
    is_mentioned = true;
  }
  if (reader == HeaderMacros::Reader::toolkit) return is_mentioned ? Use::own : Use::none;
  if (!is_mentioned && (name.size() < 4 || !text.contains("##"))) return Use::none;
  if (!words) words = words_of(text);
  const Use use = use_in(*words, name);
  return use == Use::own && reader == HeaderMacros::Reader::prelude ? Use::reads : use;
}

}  // namespace

void HeaderMacros::define(const std::string& name, Names& defined, Frame& frame) {
  if (!defined.insert(name).second) return;
  const std::string& value = macros_.at(name);
  if (read_.insert(name).second || hidden_.contains(name))
    frame.before += std::format("#ifndef {0}\n#define {0} {1}\n#endif\n", name, value);
  for (const auto& [other, ignored] : macros_) {
    if (find_word(value, other) != std::string_view::npos) define(other, defined, frame);
  }
}

HeaderMacros::Frame HeaderMacros::frame(std::string_view text, Reader reader) {
  Frame frame;
  Names defined;
  Names own;
  std::optional<Tokens> words;
  for (const auto& [name, value] : macros_) {
    const Use use = use_in(text, words, name, reader);
    if (use == Use::reads && !source_defines_) define(name, defined, frame);
    if (use == Use::own) own.insert(name);
    if (use == Use::reads && find_word(text, "#undef " + name) != std::string_view::npos) redefined_.insert(name);
  }
  for (const std::string& name : own) {
    if (defined.contains(name) || redefined_.contains(name) || !(source_defines_ || read_.contains(name))) continue;
    hidden_.insert(name);
    // NVRTC has no push_macro.
    const std::string flag = std::format("opclock_hidden_{}_{}", name, text.size());
    frame.before += std::format("#ifdef {0}\n#undef {0}\n#define {1}\n#endif\n", name, flag);
    frame.after +=
        std::format("\n\n#ifdef {1}\n#undef {1}\n#undef {0}\n#define {0} {2}\n#endif\n", name, flag, macros_.at(name));
  }
  return frame;
}

}  // namespace opclock
