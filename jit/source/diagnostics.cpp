#include "jit/source/diagnostics.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <format>
#include <memory>
#include <ranges>

#include "jit/source/tokens.hpp"

namespace opclock {
namespace {

constexpr std::size_t max_diagnostics = 20;
/// Placing one reads the whole source.
constexpr std::size_t max_errors_read = 100;
constexpr std::size_t max_message_bytes = 600;

/// One message of the log: `file(12): error: text`, then the quoted line, a caret, and where it was instantiated.
struct Entry {
  bool in_source = false;
  /// 0 for the assembler, the linker and the optimiser, which name no line of the source.
  int line = 0;
  /// In bytes.
  int column = 1;
  std::string_view severity;
  std::string_view message;
  std::vector<int> instantiated_at;
};

int number_at(std::string_view text) {
  int number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

std::optional<Entry> parse_heading(std::string_view line) {
  const std::size_t close = line.find("): ");
  const std::size_t open = line.rfind('(', close);
  if (line.starts_with(' ') || close == std::string_view::npos || open == std::string_view::npos) return std::nullopt;
  const std::string_view rest = line.substr(close + 3);
  const std::size_t colon = rest.find(": ");
  if (colon == std::string_view::npos) return std::nullopt;
  return Entry{line.substr(0, open).ends_with(".cu"), number_at(line.substr(open + 1)), 1, rest.substr(0, colon),
               rest.substr(colon + 2)};
}

std::vector<Entry> parse_log(std::string_view log) {
  std::vector<Entry> entries;
  for (const auto piece : std::views::split(log, '\n')) {
    const std::string_view line(piece);
    const std::size_t first = line.find_first_not_of(" \t");
    if (first == std::string_view::npos) continue;
    if (auto entry = parse_heading(line)) {
      entries.push_back(*entry);
    } else if (first == 0 && (line.contains("error") || line.contains("fatal") || line.contains("Error")) &&
               !line.contains("detected in") && !line.contains("aborted due to errors")) {
      const std::size_t colon = line.starts_with("ptxas") ? line.find(": ") : std::string_view::npos;
      entries.push_back(
          {.severity = "error", .message = colon == std::string_view::npos ? line : line.substr(colon + 2)});
    } else if (entries.empty()) {
      continue;
    } else if (line.substr(first) == "^") {
      // The quoted line is indented by two.
      if (entries.back().instantiated_at.empty()) entries.back().column = std::max(1, static_cast<int>(first) - 1);
    } else if (const std::size_t at = line.rfind(" at line "); at != std::string_view::npos) {
      const std::string_view place = line.substr(at + 9);
      if (!place.contains(" of ") || place.ends_with(".cu")) entries.back().instantiated_at.push_back(number_at(place));
    }
  }
  return entries;
}

bool is_in_word(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

/// Each back reference in a mangled name can double the length of the C++ name, and each pack can multiply it. The
/// name is the user's choice, so one with too many of them stays as it is.
std::string demangled_word(const std::string& word) {
  const auto count = [&](std::string_view part) { return std::ranges::distance(std::views::split(word, part)) - 1; };
  if (!word.starts_with("_Z") || count("_") + 8 * (count("Dp") + count("sp")) > 16) return word;
  const std::unique_ptr<char, decltype(&std::free)> name(abi::__cxa_demangle(word.c_str(), nullptr, nullptr, nullptr),
                                                         std::free);
  return name ? name.get() : word;
}

std::string demangled(std::string_view message) {
  std::string text;
  const auto same_word = [](char left, char right) { return is_in_word(left) && is_in_word(right); };
  for (const auto word : message.substr(0, max_message_bytes) | std::views::chunk_by(same_word))
    text += demangled_word({word.begin(), word.end()});
  return text.substr(0, max_message_bytes);
}

std::string with_advice(std::string_view message, std::string_view field) {
  std::string text = demangled(message);
  // An operand's type is shown as `"opclock_parameter<...>" (aka "float")`.
  for (std::size_t at = 0; (at = text.find("\"opclock_parameter<", at)) != std::string::npos; ++at) {
    constexpr std::string_view between = "\" (aka ";
    const std::size_t alias_end = text.find(between, at);
    const std::size_t type_end = text.find("\")", alias_end);
    if (type_end != std::string::npos) text.erase(type_end + 1, 1).erase(at, alias_end + between.size() - at);
  }
  if (text.starts_with("identifier \"") && text.ends_with("\" is undefined") && field == "expr") {
    const std::string name = text.substr(12, text.find('"', 12) - 12);
    if (name == "lane") return text + R"(. It is for initialisers: declare an operand such as "int i = lane" in args)";
    // Most undeclared values have become operands, so this is likely a function or a type.
    return text + ". Check its spelling, or declare it: a function or type in the prelude, an operand in args";
  }
  if (text.contains("could not open source file") || text.contains("cannot open source file")) {
    return text.substr(0, text.find(" (no dir")) + ". Only the toolkit's device headers and libcu++ can be included";
  }
  return text;
}

int character_column(std::string_view line, std::size_t bytes_before) {
  return diagnostic_at(line, bytes_before, "", "").column;
}

int column_of(const Entry& entry, const SourceText& source) {
  auto lines = std::views::split(source.text(), '\n') | std::views::drop(entry.line - 1);
  return lines.empty() ? 1 : character_column(std::string_view(lines.front()), entry.column - 1);
}

/// Where the user's lines have a word, within string literals or outside them.
std::vector<Diagnostic> mentions(std::string_view word, bool in_string, const SourceText& source) {
  std::vector<Diagnostic> found;
  for (const auto [index, piece] : std::views::split(source.text(), '\n') | std::views::enumerate) {
    const std::string_view line(piece);
    for (std::size_t at = 0; found.size() < 2 && (at = line.find(word, at)) != std::string_view::npos; ++at) {
      const std::size_t end = at + word.size();
      if ((at > 0 && is_in_word(line[at - 1])) || (end < line.size() && is_in_word(line[end]))) continue;
      const auto origin = source.origin(static_cast<int>(index) + 1);
      if (origin && !origin->after_column && (std::ranges::count(line.substr(0, at), '"') % 2 == 1) == in_string)
        found.push_back({origin->field, origin->line, character_column(line, at)});
    }
  }
  return found;
}

/// The assembler and the linker quote what they stumble on: a function, which is placed at its first mention, or a
/// word of inline PTX, which is placed if there is no doubt.
std::optional<Diagnostic> locate_by_name(std::string message, const SourceText& source) {
  const std::size_t open = message.find('\'');
  if (open == std::string::npos) return std::nullopt;
  std::string name = message.substr(open + 1, message.find('\'', open + 1) - open - 1);
  const bool is_function = message.contains("function '") || message.contains("reference to '");
  if (is_function) {
    // "float ns::f<float>(float)" is mentioned as "f".
    name.erase(std::min(name.find_first_of("<("), name.size()));
    name.erase(0, name.find_last_of(" :") + 1);
  }
  if (name.empty()) return std::nullopt;
  std::vector<Diagnostic> found = mentions(name, !is_function, source);
  if (found.empty() || (found.size() > 1 && !is_function)) return std::nullopt;
  found[0].message = std::move(message);
  return found[0];
}

std::optional<Diagnostic> locate(const Entry& entry, const SourceText& source) {
  if (entry.line == 0) return locate_by_name(with_advice(entry.message, ""), source);
  std::vector<int> lines = entry.instantiated_at;
  if (entry.in_source) lines.insert(lines.begin(), entry.line);
  for (const int line : lines) {
    const auto origin = source.origin(line);
    if (!origin) continue;
    const bool exact = entry.in_source && line == entry.line;
    const int column = !exact ? 1 : origin->after_column ? *origin->after_column + 1 : column_of(entry, source);
    return Diagnostic{origin->field, origin->line, column, with_advice(entry.message, origin->field)};
  }
  return std::nullopt;
}

void add_once(std::vector<Diagnostic>& list, Diagnostic diagnostic) {
  const auto same = [&](const Diagnostic& other) {
    if (diagnostic.line == 0) return other.message == diagnostic.message;
    return other.field == diagnostic.field && other.line == diagnostic.line && other.column == diagnostic.column;
  };
  if (list.size() < max_diagnostics && std::ranges::none_of(list, same)) list.push_back(std::move(diagnostic));
}

}  // namespace

std::vector<Diagnostic> errors_in_log(std::string_view log, const SourceText& source) {
  std::vector<Diagnostic> located;
  std::vector<Diagnostic> elsewhere;
  const auto is_error = [](const Entry& entry) { return entry.severity.contains("error"); };
  for (const Entry& entry : parse_log(log) | std::views::filter(is_error) | std::views::take(max_errors_read)) {
    if (auto diagnostic = locate(entry, source)) {
      add_once(located, std::move(*diagnostic));
    } else {
      add_once(elsewhere, {.message = with_advice(entry.message, "")});
    }
  }
  // Errors in the harness only follow from those in the user's code, where there are any.
  if (!located.empty()) return located;
  if (elsewhere.empty()) elsewhere.push_back({.message = with_advice(log, "")});
  return elsewhere;
}

std::vector<Diagnostic> warnings_in_log(std::string_view log, const SourceText& source) {
  std::vector<Diagnostic> warnings;
  for (const Entry& entry : parse_log(log)) {
    const bool unused = entry.message.contains("never referenced") || entry.message.contains("never used");
    if (!entry.severity.starts_with("warning") || !entry.in_source || unused) continue;
    const auto origin = source.origin(entry.line);
    if (origin && !origin->after_column)
      add_once(warnings, {origin->field, origin->line, column_of(entry, source),
                          std::string(entry.message.substr(0, max_message_bytes))});
  }
  return warnings;
}

Error compile_error(std::vector<Diagnostic> diagnostics) {
  const Diagnostic& first = diagnostics.at(0);
  Error error{"compile_error"};
  if (first.line != 0)
    error.message = std::format("{}:{}:{}: {}", first.field, first.line, first.column, first.message);
  for (Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.line == 0) {
      error.message += (error.message.empty() ? "" : "\n") + diagnostic.message;
    } else {
      error.diagnostics.push_back(std::move(diagnostic));
    }
  }
  return error;
}

}  // namespace opclock
