#include "jit/source/ptx_text.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace opclock {
namespace {

bool is_in_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || std::string_view("_$%.").contains(c);
}

std::size_t after(std::string_view text, std::string_view closer, std::size_t from) {
  return std::min(text.find(closer, from), text.size() - closer.size()) + closer.size();
}

/// Passes over blanks and comments.
std::size_t next_code(std::string_view text, std::size_t at) {
  while (at < text.size()) {
    if (text.substr(at).starts_with("//") || text.substr(at).starts_with("/*")) {
      at = after(text, text[at + 1] == '/' ? "\n" : "*/", at + 2);
    } else if (std::isspace(static_cast<unsigned char>(text[at])) != 0) {
      ++at;
    } else {
      break;
    }
  }
  return at;
}

std::size_t word_end(std::string_view text, std::size_t at) {
  if (!is_in_word(text[at])) return text[at] == '"' ? after(text, "\"", at + 1) : at + 1;
  while (at < text.size() && (is_in_word(text[at]) || text.substr(at).starts_with("::"))) at += text[at] == ':' ? 2 : 1;
  return at;
}

/// Moves `at` past the statement. In a `.section`, lines end them.
PtxStatement take_statement(std::string_view text, std::size_t& at, bool by_lines = false) {
  static constexpr std::array<std::string_view, 5> to_line_end{".loc", ".file", ".version", ".target", ".address_size"};
  const std::size_t start = at = next_code(text, at);
  if (start == text.size()) return {"", start};
  const auto until = [&](std::size_t end, std::size_t next) {
    at = next;
    return PtxStatement{text.substr(start, end - start), start};
  };
  const std::size_t first_end = word_end(text, start);
  if (text[start] == '{' || text[start] == '}') return until(first_end, first_end);
  if (by_lines || std::ranges::contains(to_line_end, text.substr(start, first_end - start))) {
    const std::size_t end = std::min(text.find_first_of("\n}", start), text.size());
    return until(end, end);
  }
  if (const std::size_t next = next_code(text, first_end); text.substr(next).starts_with(':'))
    return until(next + 1, next + 1);
  bool opens_body = false;
  for (std::size_t word = start; word < text.size();) {
    if (text[word] == ';') return until(word, word + 1);
    if (text[word] == '{' && opens_body) return until(word, word);
    // An initialiser can be a megabyte of numbers.
    const std::size_t end = text[word] == '=' ? std::min(text.find(';', word), text.size()) : word_end(text, word);
    const std::string_view spelling = text.substr(word, end - word);
    opens_body |= spelling == ".func" || spelling == ".entry" || spelling == ".section";
    word = next_code(text, end);
  }
  return until(text.size(), text.size());
}

void classify(PtxItem& item) {
  int depth = 0;
  for (const std::string_view word : ptx_words(item.head.substr(0, item.head.find('=')))) {
    depth += static_cast<int>(word == "(") - static_cast<int>(word == ")");
    if (depth > 0) continue;
    if (word == ".func") item.kind = PtxItem::Kind::function;
    if (word == ".entry") item.kind = PtxItem::Kind::kernel;
    if (word == ".global" || word == ".const" || word == ".shared") item.kind = PtxItem::Kind::data;
    if (item.kind != PtxItem::Kind::other && is_in_word(word[0]) && word[0] != '.' &&
        std::isdigit(static_cast<unsigned char>(word[0])) == 0) {
      item.name = word;
      return;
    }
  }
}

}  // namespace

std::vector<std::string_view> ptx_words(std::string_view statement) {
  std::vector<std::string_view> words;
  for (std::size_t at = 0; (at = next_code(statement, at)) < statement.size(); at += words.back().size())
    words.push_back(statement.substr(at, word_end(statement, at) - at));
  return words;
}

std::vector<PtxStatement> ptx_statements(std::string_view text) {
  std::vector<PtxStatement> statements;
  for (std::size_t at = 0; next_code(text, at) < text.size();) statements.push_back(take_statement(text, at));
  return statements;
}

PtxItem ptx_item_at(std::string_view text, std::size_t at) {
  const PtxStatement head = take_statement(text, at);
  PtxItem item{.head = head.text, .begin = head.offset};
  classify(item);
  const bool is_section = head.text.starts_with(".section");
  const bool may_have_body = is_section || item.kind == PtxItem::Kind::function || item.kind == PtxItem::Kind::kernel;
  item.has_body = may_have_body && text.substr(at).starts_with('{') && text[at - 1] != ';';
  at += item.has_body ? 1 : 0;
  for (int depth = item.has_body ? 1 : 0; depth > 0 && at < text.size();) {
    const PtxStatement statement = take_statement(text, at, is_section);
    depth += static_cast<int>(statement.text == "{") - static_cast<int>(statement.text == "}");
    if (depth > 0 && !statement.text.empty()) item.body.push_back(statement);
  }
  item.end = at;
  return item;
}

std::vector<PtxItem> ptx_items(std::string_view text) {
  std::vector<PtxItem> items;
  for (std::size_t at = 0; next_code(text, at) < text.size(); at = items.back().end)
    items.push_back(ptx_item_at(text, at));
  return items;
}

}  // namespace opclock
