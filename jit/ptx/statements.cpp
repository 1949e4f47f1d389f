#include "jit/ptx/statements.hpp"

#include <algorithm>
#include <cctype>

#include "jit/source/ptx_text.hpp"

namespace opclock {
namespace {

constexpr std::string_view blanks = " \t\n";

bool is_in_name(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '$' || c == '%'; }

void skip(std::string_view& text, std::string_view these) {
  text.remove_prefix(std::min(text.find_first_not_of(these), text.size()));
}

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t\n[{(;"));
  text.remove_prefix(word.size());
  skip(text, blanks);
  return word;
}

std::vector<std::string_view> split_operands(std::string_view text) {
  std::vector<std::string_view> operands;
  int depth = 0;
  for (std::size_t at = 0, start = 0; at < text.size(); ++at) {
    depth += std::string_view("[{(").contains(text[at]) ? 1 : std::string_view("]})").contains(text[at]) ? -1 : 0;
    if (text[at] != ';' && (text[at] != ',' || depth != 0)) continue;
    std::string_view operand = text.substr(start, at - start);
    skip(operand, blanks);
    if (!operand.empty()) operands.push_back(operand.substr(0, operand.find_last_not_of(blanks) + 1));
    start = at + 1;
  }
  return operands;
}

}  // namespace

std::vector<Statement> statements_of(std::string_view ptx) {
  std::vector<Statement> statements;
  for (const auto [text, offset] : ptx_statements(ptx)) {
    if (text == "{" || text == "}" || text.ends_with(':') || !ptx.substr(offset + text.size()).starts_with(';'))
      continue;
    std::string_view rest = ptx.substr(offset, text.size() + 1);
    Statement& statement = statements.emplace_back(rest);
    if (rest.starts_with('@')) statement.guard = take_word(rest);
    statement.opcode = take_word(rest);
    statement.operands = split_operands(rest);
  }
  return statements;
}

std::vector<Statement> statements_of(const Pieces& pieces) {
  std::vector<Statement> statements;
  for (const Piece& piece : pieces) {
    if (piece.kind == Piece::Kind::text)
      std::ranges::move(statements_of(piece.value.name), std::back_inserter(statements));
  }
  return statements;
}

std::string rewrite(std::string_view ptx, const std::function<std::optional<std::string>(const Statement&)>& replace) {
  std::string text;
  const auto* copied = ptx.begin();
  for (const Statement& statement : statements_of(ptx)) {
    const auto replacement = replace(statement);
    if (!replacement) continue;
    text.append(copied, statement.text.begin()).append(*replacement);
    copied = statement.text.end();
  }
  return text.append(copied, ptx.end());
}

std::vector<std::string_view> names_in(std::string_view text) {
  std::vector<std::string_view> names;
  for (const auto* start = text.begin(); (start = std::find_if(start, text.end(), is_in_name)) != text.end();) {
    const auto* end = std::find_if_not(start, text.end(), is_in_name);
    names.emplace_back(start, end);
    start = end;
  }
  return names;
}

std::string renamed(std::string_view text, const std::map<std::string_view, std::string_view>& new_names) {
  std::string changed;
  const auto* copied = text.begin();
  for (const std::string_view name : names_in(text)) {
    const auto found = new_names.find(name);
    if (found == new_names.end()) continue;
    changed.append(copied, name.begin()).append(found->second);
    copied = name.end();
  }
  return changed.append(copied, text.end());
}

std::set<std::string> registers_in(std::string_view text) {
  std::set<std::string> registers;
  for (const std::string_view name : names_in(text)) {
    if (name.starts_with('%')) registers.emplace(name);
  }
  return registers;
}

}  // namespace opclock
