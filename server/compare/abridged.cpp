#include "server/compare/abridged.hpp"

#include <cstddef>
#include <format>

namespace opclock {
namespace {

/// Where the list that `text` starts inside of ends, or the text's size if it never does.
std::size_t closing_bracket(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) {
        if (text[at] == '\\') ++at;
      }
    } else if (text[at] == '[') {
      ++depth;
    } else if (text[at] == ']' && --depth < 0) {
      return at;
    }
  }
  return text.size();
}

}  // namespace

std::string with_empty_lists(std::string_view json, std::string_view name) {
  // No string holds this, since a quote in a string has a backslash before it.
  const std::string opening = std::format("\"{}\":[{{", name);
  std::string kept;
  for (std::size_t at = json.find(opening); at != std::string_view::npos; at = json.find(opening)) {
    const std::size_t first_item = at + opening.size() - 1;
    kept += json.substr(0, first_item);
    json.remove_prefix(first_item);
    json.remove_prefix(closing_bracket(json));
  }
  return kept.append(json);
}

}  // namespace opclock
