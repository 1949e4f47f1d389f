#include "jit/source/head.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <span>

#include "jit/source/headers.hpp"

namespace opclock {
namespace {

bool is_include(const Token& token) {
  return token.kind == TokenKind::directive && directive_name(token).starts_with("include");
}

/// How many tokens it takes to hold every include, and to close each `#if` and bracket around them.
std::size_t head_size(const Tokens& tokens) {
  std::size_t size = 0;
  int open = 0;
  bool is_wanted = false;
  for (const auto& [index, token] : std::views::enumerate(tokens)) {
    const std::string_view word = token.kind == TokenKind::directive ? directive_name(token) : "";
    open += static_cast<int>(word.starts_with("if") || is_any(token, {"(", "{"})) -
            static_cast<int>(word == "endif" || is_any(token, {")", "}"}));
    is_wanted |= is_include(token);
    if (is_wanted) size = index + 1;
    is_wanted &= open > 0;
  }
  return size;
}

}  // namespace

PartedPrelude part_prelude(std::string prelude) {
  for (const Token& token : tokenize_header(prelude)) {
    const std::string_view header = included_header(token);
    if (header.ends_with(".ptx\"") || header.ends_with(".ptx>"))
      blank_out(prelude, token.offset, token.offset + token.text.size());
  }
  const Tokens tokens = tokenize_header(prelude);
  const std::span head = std::span(tokens).first(head_size(tokens));
  PartedPrelude parted{.rest = prelude};
  if (head.empty()) return parted;
  const std::size_t end = head.back().offset + head.back().text.size();
  blank_out(parted.rest, 0, end);

  SourceText includes;
  for (const Token& token : head) {
    const std::string_view header = included_header(token);
    parted.has_libraries |= is_include(token) && (header.empty() || !is_small_header(header));
    if (token.text.starts_with("#pragma once")) continue;
    parted.only_includes &= !header.empty();
    // Comments and spacing make no other head.
    if (parted.only_includes)
      includes.add_field("prelude", std::format("#include {}", header),
                         diagnostic_at(prelude, token.offset, "", "").line);
  }
  parted.head = parted.only_includes ? includes : SourceText().add_field("prelude", prelude.substr(0, end));
  return parted;
}

std::string without_shared_constructors(std::string prelude) {
  const Tokens tokens = tokenize(prelude, "").value_or(Tokens());
  const auto synchronises = [](const Token& token) {
    return is_any(token, {"barrier", "pipeline_shared_state", "counting_semaphore", "binary_semaphore", "latch"});
  };
  if (std::ranges::none_of(tokens, synchronises)) return prelude;
  // Without separate compilation, `extern` with a size is a definition that nothing initialises.
  std::vector<std::size_t> places;
  const auto goes_on = [](const Token& token, const Token&) {
    return token.depth > 0 || !(is_any(token, {";", "}"}) || token.kind == TokenKind::directive);
  };
  for (const auto statement : tokens | std::views::chunk_by(goes_on)) {
    const auto find = [&](std::string_view word) {
      return std::ranges::find_if(statement, [&](const Token& token) { return token.depth == 0 && token.is(word); });
    };
    if (find("__shared__") == statement.end() || find("extern") != statement.end()) continue;
    const std::vector<std::string> names = prelude_names({statement.begin(), statement.end()}).shared_variables;
    if (names.empty()) continue;
    const auto name = find(names[0]);
    if (name == statement.begin() || name[-1].is("*") || is_type_keyword(name[-1].text)) continue;
    if (const auto word = find("static"); word != statement.end())
      blank_out(prelude, word->offset, word->offset + word->text.size());
    places.push_back(name->offset);
  }
  for (const std::size_t place : places | std::views::reverse) prelude.insert(place, " extern ");
  return prelude;
}

}  // namespace opclock
