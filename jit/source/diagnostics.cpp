#include "jit/source/diagnostics.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <format>
#include <memory>
#include <ranges>

#include "jit/source/compiler_log.hpp"
#include "jit/source/header_paths.hpp"
#include "jit/source/tokens.hpp"

namespace opclock {
namespace {

/// Placing one reads the whole source.
constexpr std::size_t max_errors_read = 100;
constexpr std::size_t max_message_bytes = 600;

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

/// " (65536 bytes)" for ptxas's "uses too much shared data (0x10000 bytes, 0xc000 max)".
std::string shared_bytes_in(const std::string& message) {
  const std::size_t at = message.find("(0x");
  return at == std::string::npos ? "" : std::format(" ({} bytes)", std::strtoull(&message[at + 1], nullptr, 16));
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
    return text.substr(0, text.find(" (no dir")) +
           ". It is not among the request's files, the daemon's include folders or the toolkit's headers. Send it too "
           "(-I); or, if only host code needs it, put the #include under #ifndef __CUDACC_RTC__ or send an empty file "
           "of "
           "that name";
  }
  if (text.contains("uses too much shared data")) {
    return std::format("the static __shared__ data{} is more than the 48 KB that a block may declare. {}",
                       shared_bytes_in(text), dynamic_shared_advice);
  }
  return text;
}

int character_column(std::string_view line, std::size_t bytes_before) {
  return diagnostic_at(line, bytes_before, "", "").column;
}

int column_of(const LogEntry& entry, const SourceText& source) {
  auto lines = std::views::split(source.text(), '\n') | std::views::drop(entry.place.line - 1);
  return lines.empty() ? 1 : character_column(std::string_view(lines.front()), entry.column - 1);
}

/// Where the user's lines have a word, within string literals or outside them.
std::vector<Diagnostic> mentions(std::string_view word, bool in_string, const SourceText& source) {
  std::vector<Diagnostic> found;
  for (const auto [index, piece] : std::views::split(source.text(), '\n') | std::views::enumerate) {
    const std::string_view line(piece);
    for (std::size_t at = 0; found.size() < 2 && (at = find_word(line, word, at)) != std::string_view::npos; ++at) {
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

/// "lib/f.h:2" or "prelude:1". Nothing for a line of opclock's own.
std::optional<std::string> place_name(const LogPlace& place, const SourceText& source) {
  if (place.in_source())
    return source.origin(place.line).transform([](const FieldLine& at) {
      return std::format("{}:{}", at.field, at.line);
    });
  if (place.file.starts_with(harness_folder) || !place.file.starts_with(memory_root)) return std::nullopt;
  return std::format("{}:{}", included_name(place.file), place.line);
}

/// An error is placed on the nearest line that is the user's: its own, one that instantiates it, or one that includes
/// it. Its message names the others.
std::optional<Diagnostic> locate(const LogEntry& entry, const std::vector<LogEntry>& log, const SourceText& source) {
  if (entry.place.line == 0) return locate_by_name(with_advice(entry.message, ""), source);
  std::vector<LogPlace> places = entry.instantiated_at;
  places.insert(places.begin(), entry.place);
  const std::vector<LogPlace> chain = include_chain(log, entry.place.file);
  const std::size_t first_include = places.size();
  if (place_name(entry.place, source)) places.insert(places.end(), chain.begin(), chain.end());
  const auto origin = [&](const LogPlace& place) -> std::optional<FieldLine> {
    if (place.in_source()) return source.origin(place.line);
    return request_file(place.file).transform([&](std::string path) { return FieldLine{std::move(path), place.line}; });
  };
  const auto nearest = std::ranges::find_if(places, [&](const LogPlace& place) { return origin(place).has_value(); });
  const auto own = nearest == places.end() ? std::nullopt : origin(*nearest);
  if (!own) return std::nullopt;

  Diagnostic diagnostic{own->field, own->line, 1, with_advice(entry.message, own->field)};
  if (nearest != places.begin()) {
    if (const auto name = place_name(entry.place, source)) diagnostic.message.insert(0, std::format("in {}: ", *name));
  } else if (own->after_column) {
    diagnostic.column = *own->after_column + 1;
  } else {
    diagnostic.column =
        entry.place.in_source() ? column_of(entry, source) : character_column(entry.quoted_line, entry.column - 1);
  }
  if (entry.place.in_source() || !place_name(entry.place, source)) return diagnostic;
  for (auto place = places.begin() + 1; place != places.end(); ++place) {
    const bool is_include = std::cmp_greater_equal(place - places.begin(), first_include);
    if (const auto name = place_name(*place, source); name && (is_include || origin(*place)))
      diagnostic.message += std::format("\n{} {}", is_include ? "included from" : "instantiated at", *name);
  }
  return diagnostic;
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
  const std::vector<LogEntry> entries = parse_log(log);
  for (const LogEntry& entry : entries | std::views::filter(&LogEntry::is_error) | std::views::take(max_errors_read)) {
    if (auto diagnostic = locate(entry, entries, source)) {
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
  for (const LogEntry& entry : parse_log(log)) {
    const bool unused = entry.message.contains("never referenced") || entry.message.contains("never used");
    if (!entry.severity.starts_with("warning") || !entry.place.in_source() || unused) continue;
    const auto origin = source.origin(entry.place.line);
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
