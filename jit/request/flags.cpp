#include "jit/request/flags.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace opclock {
namespace {

std::optional<std::string> canonical_define(std::string_view definition) {
  definition.remove_prefix(std::min(definition.find_first_not_of(' '), definition.size()));
  const std::size_t equals = definition.find('=');
  if (!is_identifier(definition.substr(0, equals))) return std::nullopt;
  if (equals != std::string_view::npos && !is_macro_value(definition.substr(equals + 1))) return std::nullopt;
  return "-D" + std::string(definition);
}

bool is_register_limit(std::string_view text) {
  int limit = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), limit);
  return error == std::errc() && end == text.end() && limit >= 24 && limit <= 255;
}

}  // namespace

bool is_identifier(std::string_view text) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 && std::ranges::all_of(text, is_word);
}

bool is_macro_value(std::string_view text) {
  return !text.contains("/*") && !text.contains('\\') &&
         std::ranges::none_of(text, [](unsigned char c) { return std::iscntrl(c) != 0; });
}

std::optional<std::string> canonical_flag(std::string_view flag) {
  if (flag.starts_with("-D")) return canonical_define(flag.substr(2));
  if (!flag.starts_with('-')) return std::nullopt;
  flag.remove_prefix(flag.starts_with("--") ? 2 : 1);
  const std::size_t split = flag.find_first_of("= ");
  const std::string name(flag.substr(0, split));
  const std::string value(split == std::string_view::npos ? "" : flag.substr(split + 1));

  if (name == "define-macro") return canonical_define(value);
  if (flag == "use_fast_math") return "--use_fast_math";
  const bool is_switch = name == "ftz" || name == "prec-div" || name == "prec-sqrt" || name == "fmad";
  if ((is_switch && (value == "true" || value == "false")) ||
      (name == "std" && (value == "c++17" || value == "c++20")) ||
      (name == "maxrregcount" && is_register_limit(value))) {
    return "--" + name + "=" + value;
  }
  return std::nullopt;
}

std::string_view allowed_flags() {
  return "--use_fast_math; --ftz, --prec-div, --prec-sqrt and --fmad with =true or =false; -DNAME[=VALUE]; "
         "--std=c++17 or c++20; --maxrregcount=24 to 255";
}

}  // namespace opclock
