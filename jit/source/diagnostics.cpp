#include "jit/source/diagnostics.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <ranges>

namespace opclock {
namespace {

constexpr std::size_t max_diagnostics = 20;
constexpr std::size_t max_message_bytes = 600;

/// One message of the log: `file(12): error: text`, then the quoted line, a caret, and where it was instantiated.
struct Entry {
  bool in_source = false;
  int line = 0;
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
               !line.contains("detected in")) {
      // ptxas and the optimiser name no line of the source.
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

std::string with_advice(std::string_view message, std::string_view field) {
  std::string text(message.substr(0, max_message_bytes));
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
    return text +
           std::format(
               R"(. Declare an operand in args, such as "float {}", or a function or type in the prelude. Only single letters need no declaration)",
               name);
  }
  if (text.contains("could not open source file") || text.contains("cannot open source file")) {
    return text.substr(0, text.find(" (no dir")) + ". Only the toolkit's device headers and libcu++ can be included";
  }
  return text;
}

std::optional<Diagnostic> locate(const Entry& entry, const SourceText& source) {
  std::vector<int> lines = entry.instantiated_at;
  if (entry.in_source) lines.insert(lines.begin(), entry.line);
  for (const int line : lines) {
    const auto origin = source.origin(line);
    if (!origin) continue;
    const bool exact = entry.in_source && line == entry.line;
    const int column = !exact ? 1 : origin->after_column ? *origin->after_column + 1 : entry.column;
    return Diagnostic{origin->field, origin->line, column, with_advice(entry.message, origin->field)};
  }
  return std::nullopt;
}

void add_once(std::vector<Diagnostic>& list, Diagnostic diagnostic) {
  const auto same = [&](const Diagnostic& other) {
    return other.field == diagnostic.field && other.line == diagnostic.line && other.column == diagnostic.column;
  };
  if (list.size() < max_diagnostics && std::ranges::none_of(list, same)) list.push_back(std::move(diagnostic));
}

}  // namespace

std::vector<Diagnostic> errors_in_log(std::string_view log, const SourceText& source) {
  std::vector<Diagnostic> located;
  std::vector<Diagnostic> elsewhere;
  for (const Entry& entry : parse_log(log)) {
    if (!entry.severity.contains("error")) continue;
    if (auto diagnostic = locate(entry, source)) {
      add_once(located, std::move(*diagnostic));
    } else {
      add_once(elsewhere, {"expr", 1, 1, with_advice(entry.message, "")});
    }
  }
  // Errors in the harness only follow from those in the user's code, where there are any.
  if (!located.empty()) return located;
  if (elsewhere.empty()) elsewhere.push_back({"expr", 1, 1, with_advice(log, "")});
  return elsewhere;
}

std::vector<Diagnostic> warnings_in_log(std::string_view log, const SourceText& source) {
  std::vector<Diagnostic> warnings;
  for (const Entry& entry : parse_log(log)) {
    const bool unused = entry.message.contains("never referenced") || entry.message.contains("never used");
    if (!entry.severity.starts_with("warning") || !entry.in_source || unused) continue;
    const auto origin = source.origin(entry.line);
    if (origin && !origin->after_column)
      add_once(warnings,
               {origin->field, origin->line, entry.column, std::string(entry.message.substr(0, max_message_bytes))});
  }
  return warnings;
}

Error compile_error(std::vector<Diagnostic> diagnostics) {
  const Diagnostic& first = diagnostics.at(0);
  std::string message = std::format("{}:{}:{}: {}", first.field, first.line, first.column, first.message);
  return {"compile_error", std::move(message), std::move(diagnostics)};
}

}  // namespace opclock
