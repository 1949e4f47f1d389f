#include "jit/source/tokens.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <format>
#include <optional>
#include <utility>

namespace opclock {
namespace {

constexpr std::size_t max_depth = 200;
constexpr std::size_t unterminated = std::string_view::npos;

bool is_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$'; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::size_t length_through(std::string_view text, std::string_view closer, std::size_t from) {
  const std::size_t end = text.find(closer, from);
  return end == std::string_view::npos ? unterminated : end + closer.size();
}

/// A directive ends with its line, or before a comment, which may go on for more lines.
std::size_t directive_length(std::string_view text) {
  const std::string_view line = text.substr(0, line_length(text));
  const std::size_t comment = line.rfind("/*");
  const bool open =
      comment != std::string_view::npos && !line.substr(comment).contains("*/") && line.find("//") > comment;
  return open ? comment : line.size();
}

std::size_t quoted_length(std::string_view text) {
  for (std::size_t at = 1; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == text[0]) return at + 1;
    if (text[at] == '\\') ++at;
  }
  return unterminated;
}

std::size_t raw_string_length(std::string_view text) {
  const std::size_t open = text.find('(');
  return open == std::string_view::npos ? unterminated
                                        : length_through(text, std::format("){}\"", text.substr(2, open - 2)), open);
}

std::size_t number_length(std::string_view text) {
  std::size_t at = 1;
  while (at < text.size() &&
         (is_word(text[at]) || text[at] == '.' || text[at] == '\'' ||
          ((text[at] == '+' || text[at] == '-') && std::string_view("eEpP").contains(text[at - 1])))) {
    ++at;
  }
  return at;
}

std::pair<TokenKind, std::size_t> next_token(std::string_view rest, bool starts_line) {
  if (rest[0] == '#' && starts_line) return {TokenKind::directive, directive_length(rest)};
  if (rest.starts_with("R\"")) return {TokenKind::literal, raw_string_length(rest)};
  if (rest[0] == '"' || rest[0] == '\'') return {TokenKind::literal, quoted_length(rest)};
  if (is_digit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && is_digit(rest[1])))
    return {TokenKind::literal, number_length(rest)};
  if (is_word(rest[0])) return {TokenKind::identifier, std::ranges::find_if_not(rest, is_word) - rest.begin()};
  static constexpr std::array<std::string_view, 5> pairs{"::", "->", "==", "&&", "<<"};
  return {TokenKind::punctuation, std::ranges::contains(pairs, rest.substr(0, 2)) ? 2 : 1};
}

std::optional<std::string> typographic_problem(std::string_view rest) {
  struct Lookalike {
    std::string_view written, name, meant;
  };
  static constexpr std::array<Lookalike, 8> lookalikes{{{"\u201C", "curly quote", "\""},
                                                        {"\u201D", "curly quote", "\""},
                                                        {"\u2018", "curly quote", "'"},
                                                        {"\u2019", "curly quote", "'"},
                                                        {"\u2212", "typographic minus", "-"},
                                                        {"\u2013", "dash", "-"},
                                                        {"\u2014", "dash", "--"},
                                                        {"\u00D7", "multiplication sign", "*"}}};
  for (const auto& [written, name, meant] : lookalikes) {
    if (rest.starts_with(written))
      return std::format("{} is a {}, which C++ does not know: write {}", written, name, meant);
  }
  return std::nullopt;
}

/// Follows brackets. Branches of an #if need not balance one by one, so after one it finds no more fault.
class Brackets {
 public:
  std::optional<std::string> pass(Token& token) {
    conditional_ |= token.kind == TokenKind::directive && token.text.contains("if");
    const bool single = token.kind == TokenKind::punctuation;
    if (const std::size_t kind = closers.find(token.text[0]); single && kind != std::string_view::npos) {
      const bool matches = !open_.empty() && open_.back().text[0] == openers[kind];
      if (!matches && !conditional_) return std::format("this {} has no {} before it", token.text, openers[kind]);
      if (matches) open_.pop_back();
    }
    token.depth = static_cast<int>(open_.size());
    if (single && openers.contains(token.text[0])) open_.push_back(token);
    if (open_.size() > max_depth) return std::format("brackets are nested more than {} deep", max_depth);
    return std::nullopt;
  }

  [[nodiscard]] const Token* left_open() const { return open_.empty() || conditional_ ? nullptr : &open_.back(); }

 private:
  static constexpr std::string_view openers = "([{";
  static constexpr std::string_view closers = ")]}";
  Tokens open_;
  bool conditional_ = false;
};

}  // namespace

std::size_t line_length(std::string_view text) {
  const auto is_joined = [&](std::size_t end) {
    return text.substr(0, end).ends_with('\\') || text.substr(0, end).ends_with("\\\r");
  };
  std::size_t end = text.find('\n');
  while (end != std::string_view::npos && is_joined(end)) end = text.find('\n', end + 1);
  return std::min(end, text.size());
}

void blank_out(std::string& text, std::size_t begin, std::size_t end) {
  for (std::size_t at = begin; at < end; ++at) {
    if (text[at] != '\n') text[at] = ' ';
  }
}

std::size_t find_word(std::string_view text, std::string_view word, std::size_t from) {
  for (; (from = text.find(word, from)) != std::string_view::npos; ++from) {
    const std::size_t end = from + word.size();
    if ((from == 0 || !is_word(text[from - 1])) && (end == text.size() || !is_word(text[end]))) break;
  }
  return from;
}

std::string_view directive_name(const Token& directive) {
  const std::string_view rest =
      directive.text.substr(std::min(directive.text.find_first_not_of("# \t"), directive.text.size()));
  return {rest.begin(), std::ranges::find_if_not(rest, is_word)};
}

std::string_view included_header(const Token& token) {
  if (token.kind != TokenKind::directive) return "";
  const std::string_view word = directive_name(token);
  std::string_view rest(word.end(), token.text.end());
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
  if (word != "include" || !(rest.starts_with('<') || rest.starts_with('"'))) return "";
  const std::size_t close = rest.find(rest[0] == '<' ? '>' : '"', 1);
  return close == std::string_view::npos ? "" : rest.substr(0, close + 1);
}

Diagnostic diagnostic_at(std::string_view text, std::size_t offset, const std::string& field, std::string message) {
  const std::string_view before = text.substr(0, offset);
  const std::string_view line = before.substr(before.rfind('\n') + 1);
  const auto starts_character = [](unsigned char c) { return (c & 0xC0U) != 0x80U; };
  return {field, 1 + static_cast<int>(std::ranges::count(before, '\n')),
          1 + static_cast<int>(std::ranges::count_if(line, starts_character)), std::move(message)};
}

std::expected<Tokens, Diagnostic> tokenize(std::string_view text, const std::string& field) {
  Tokens tokens;
  Brackets brackets;
  bool starts_line = true;
  for (std::size_t at = 0, length = 0; at < text.size(); at += length) {
    const auto fail = [&](std::string message) {
      return std::unexpected(diagnostic_at(text, at, field, std::move(message)));
    };
    const std::string_view rest = text.substr(at);
    if (std::isspace(static_cast<unsigned char>(rest[0])) != 0) {
      starts_line |= rest[0] == '\n';
      length = 1;
    } else if (rest.starts_with("//") || rest.starts_with("/*")) {
      length = rest[1] == '/' ? line_length(rest) : length_through(rest, "*/", 2);
      if (length == unterminated) return fail("this comment is never closed");
    } else {
      if (auto problem = typographic_problem(rest)) return fail(*problem);
      Token token{.offset = at};
      std::tie(token.kind, length) = next_token(rest, std::exchange(starts_line, false));
      if (length == unterminated) return fail("this quote is never closed");
      token.text = rest.substr(0, length);
      if (auto problem = brackets.pass(token)) return fail(*problem);
      tokens.push_back(token);
    }
  }
  if (const Token* open = brackets.left_open()) {
    return std::unexpected(
        diagnostic_at(text, open->offset, field, std::format("this {} is never closed", open->text)));
  }
  return tokens;
}

Tokens tokenize_header(std::string_view text) {
  Tokens tokens;
  bool starts_line = true;
  for (std::size_t at = 0, length = 0; at < text.size(); at += length) {
    const std::string_view rest = text.substr(at);
    if (std::isspace(static_cast<unsigned char>(rest[0])) != 0 || rest[0] == '\\') {
      starts_line |= rest[0] == '\n';
      length = rest.starts_with("\\\n") ? 2 : 1;
    } else if (rest.starts_with("//") || rest.starts_with("/*")) {
      length = std::min(rest[1] == '/' ? line_length(rest) : length_through(rest, "*/", 2), rest.size());
    } else {
      Token token{.offset = at};
      std::tie(token.kind, length) = next_token(rest, std::exchange(starts_line, false));
      if (length == unterminated) token.kind = TokenKind::punctuation, length = 1;
      token.text = rest.substr(0, length);
      tokens.push_back(token);
    }
  }
  return tokens;
}

bool is_any(const Token& token, std::initializer_list<std::string_view> spellings) {
  return std::ranges::contains(spellings, token.text);
}

bool is_type_keyword(std::string_view word) {
  static constexpr std::array<std::string_view, 15> keywords{"auto",   "bool",     "char", "const",    "constexpr",
                                                             "double", "float",    "int",  "long",     "short",
                                                             "signed", "unsigned", "void", "volatile", "__int128"};
  return std::ranges::contains(keywords, word);
}

}  // namespace opclock
