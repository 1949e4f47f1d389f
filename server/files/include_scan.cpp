#include "server/files/include_scan.hpp"

#include <optional>

namespace opclock {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_in_word(char c) { return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Not the engine's tokenizer: that refuses an open bracket or quote, which a header may have under an #if.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  IncludeScan scan() && {
    for (bool line_start = true; skip_blanks(), at_ < text_.size();) {
      const char next = text_[at_];
      if (is_in_word(next)) {
        read_word();
      } else if (next == '"' || next == '\'') {
        skip_literal();
      } else {
        ++at_;
        if (next == '#' && line_start) read_directive();
      }
      line_start = next == '\n';
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool sees(std::string_view start) const { return text_.substr(at_).starts_with(start); }

  void skip_past(std::string_view end, std::size_t from) {
    const std::size_t found = text_.find(end, from);
    at_ = found == std::string_view::npos ? text_.size() : found + end.size();
  }

  /// Stops at the end of a line, unless a backslash or a comment carries it on.
  void skip_blanks() {
    while (at_ < text_.size()) {
      const char next = text_[at_];
      if (next == ' ' || next == '\t' || next == '\f' || next == '\v') {
        ++at_;
      } else if (next == '\\' && sees("\\\n")) {
        at_ += 2;
      } else if (next == '/' && sees("/*")) {
        skip_past("*/", at_ + 2);
      } else if (next == '/' && sees("//")) {
        while (at_ < text_.size() && (text_[at_] != '\n' || text_[at_ - 1] == '\\')) ++at_;
      } else {
        return;
      }
    }
  }

  void skip_literal() {
    const char quote = text_[at_++];
    while (at_ < text_.size() && text_[at_] != '\n') {
      const char next = text_[at_++];
      if (next == quote) return;
      if (next == '\\' && at_ < text_.size()) ++at_;
    }
  }

  /// A name, or a number with its separators.
  std::string_view word() {
    skip_blanks();
    const std::size_t start = at_;
    while (at_ < text_.size() && (is_in_word(text_[at_]) || (at_ > start && is_digit(text_[start]) && sees("'"))))
      ++at_;
    return text_.substr(start, at_ - start);
  }

  std::optional<HeaderName> header_name() {
    skip_blanks();
    const bool quoted = sees("\"");
    if (!quoted && !sees("<")) return std::nullopt;
    const std::size_t end = text_.find_first_of(quoted ? "\"\n" : ">\n", at_ + 1);
    if (end == std::string_view::npos || text_[end] == '\n') return std::nullopt;
    HeaderName header{std::string(text_.substr(at_ + 1, end - at_ - 1)), quoted, at_};
    at_ = end + 1;
    return header;
  }

  void read_include() {
    if (auto header = header_name()) {
      found_.includes.push_back(std::move(*header));
    } else if (const std::string_view macro = word(); !macro.empty()) {
      found_.computed.emplace_back(macro);
    }
  }

  void read_directive() {
    const std::string_view directive = word();
    if (directive == "include") read_include();
    if (directive != "define") return;
    const std::string_view macro = word();
    // A string with escapes is no header's name, and has to be read again as a literal.
    const std::size_t value = at_;
    if (auto header = header_name()) found_.macros.emplace_back(macro, std::move(*header));
    at_ = value;
  }

  void read_word() {
    const std::string_view name = word();
    if (name == "__has_include") {
      skip_blanks();
      if (!sees("(")) return;
      ++at_;
      read_include();
    } else if (sees("\"") && (name == "R" || name == "LR" || name == "uR" || name == "UR" || name == "u8R")) {
      constexpr std::size_t longest_delimiter = 16;
      const std::string_view opening = text_.substr(at_ + 1, longest_delimiter + 1);
      if (opening.contains('(')) skip_past(')' + std::string(opening.substr(0, opening.find('('))) + '"', at_);
    }
  }

  std::string_view text_;
  std::size_t at_ = 0;
  IncludeScan found_;
};

}  // namespace

IncludeScan scan_includes(std::string_view text) { return Scanner(text).scan(); }

}  // namespace opclock
