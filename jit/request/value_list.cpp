#include "jit/request/value_list.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <format>
#include <limits>

namespace opclock {
namespace {

constexpr std::string_view blanks = " \t\n";
constexpr std::string_view openers = "([{";
constexpr std::string_view closers = ")]}";

static_assert(std::numeric_limits<long double>::digits >= 64, "a bound must hold any 64-bit integer");

bool is_digit(char letter) { return std::isdigit(static_cast<unsigned char>(letter)) != 0; }
bool is_in_word(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// A name, a number with its digit separators, a quoted literal, an operator with < or > that is no bracket, or else
/// one character. Empty if a quote is never closed.
std::string_view first_token(std::string_view text) {
  if (text[0] == '"' || text[0] == '\'') return text.substr(0, text.find(text[0], 1) + 1);
  for (const std::string_view pair : {"<<", "<=", ">=", "->"}) {
    if (text.starts_with(pair)) return pair;
  }
  const auto goes_on = [&](char letter) { return is_in_word(letter) || (is_digit(text[0]) && letter == '\''); };
  return {text.begin(), std::max(text.begin() + 1, std::ranges::find_if_not(text, goes_on))};
}

/// Whether the > at `at` compares or shifts, as in "a>b" and "a > -b", and so does not end template arguments.
bool has_right_operand(std::string_view text, std::size_t at) {
  const std::size_t after = std::min(text.find_first_not_of('>', at), text.size());
  const std::string_view rest = trimmed(text.substr(after));
  if (rest.empty() || std::string_view(",>:").contains(rest[0]) || first_token(rest) == "const") return false;
  return is_in_word(rest[0]) || (text[at - 1] == ' ' && text[after] == ' ');
}

std::expected<std::vector<std::size_t>, std::string> separating_commas(std::string_view text) {
  std::vector<std::size_t> commas;
  std::string brackets;
  // For each < that may start template arguments, how many commas came before it.
  std::vector<std::size_t> angles;
  bool after_name = false;
  std::string_view token;
  for (std::size_t at = 0; at < text.size(); at += token.size()) {
    token = first_token(text.substr(at));
    if (token.empty()) return std::unexpected(std::format("has a {} that is never closed", text[at]));
    if (openers.contains(token[0])) {
      brackets += token;
    } else if (closers.contains(token[0])) {
      if (!brackets.ends_with(openers[closers.find(token)]))
        return std::unexpected(std::format("has a {} that closes nothing", token));
      brackets.pop_back();
    } else if (brackets.empty()) {
      if (token == ",") commas.push_back(at);
      if (token == "<" && after_name) angles.push_back(commas.size());
      if (token == ">" && !angles.empty() && !has_right_operand(text, at)) {
        commas.resize(angles.back());
        angles.pop_back();
      }
    }
    if (!blanks.contains(token[0])) after_name = is_in_word(token[0]) && !is_digit(token[0]);
  }
  if (!brackets.empty()) return std::unexpected(std::format("has a {} that is never closed", brackets.back()));
  return commas;
}

std::optional<std::int64_t> whole_number(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

bool is_integer_of_64_bits(long double number) { return std::abs(number) <= 0x1p64L && number == std::trunc(number); }

}  // namespace

std::expected<std::vector<std::string>, std::string> split_values(std::string_view text) {
  auto ends = separating_commas(text);
  if (!ends) return std::unexpected(ends.error());
  ends->push_back(text.size());
  std::vector<std::string> values;
  for (std::size_t start = 0; const std::size_t end : *ends) {
    if (values.emplace_back(trimmed(text.substr(start, end - start))).empty())
      return std::unexpected("has an empty value");
    start = end + 1;
  }
  return values;
}

std::expected<std::vector<std::string>, std::string> expand_ranges(const std::vector<std::string>& values,
                                                                   std::size_t most) {
  std::vector<std::string> expanded;
  for (const std::string_view value : values) {
    const std::size_t dots = value.find("..");
    const auto first = dots == std::string_view::npos ? std::nullopt : whole_number(trimmed(value.substr(0, dots)));
    const auto last = first ? whole_number(trimmed(value.substr(dots + 2))) : std::nullopt;
    if (!first || !last) {
      expanded.emplace_back(value);
      continue;
    }
    if (*last < *first) return std::unexpected(std::format("has the range {}, which falls", value));
    for (std::int64_t number = *first; expanded.size() <= most; ++number) {
      expanded.push_back(std::to_string(number));
      if (number == *last) break;
    }
  }
  return expanded;
}

std::optional<long double> parse_bound(const Json& value) {
  if (value.is_number()) return value.get<long double>();
  if (!value.is_string()) return std::nullopt;
  std::string text(trimmed(value.get_ref<const std::string&>()));
  std::erase(text, '\'');
  char* end = nullptr;
  const double nearest = std::strtod(text.c_str(), &end);
  const bool has_only_suffix = text.find_first_not_of("uUlLfF", end - text.c_str()) == std::string::npos;
  if (end == text.c_str() || !has_only_suffix || !std::isfinite(nearest)) return std::nullopt;
  const long double exact = std::strtold(text.c_str(), nullptr);
  return is_integer_of_64_bits(exact) ? exact : nearest;
}

Json bound_json(long double bound) {
  // Such a reader writes the fewest digits that give its double again: 2^63 comes back as 9223372036854776000.
  const auto nearest = static_cast<double>(bound);
  std::array<char, 32> digits{};
  std::to_chars(digits.begin(), digits.end(), nearest, std::chars_format::scientific);
  const bool survives = nearest == bound && parse_bound(digits.data()) == bound;
  return survives ? Json(nearest) : Json(std::format("{:.0f}", bound));
}

}  // namespace opclock
