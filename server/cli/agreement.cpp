#include "server/cli/agreement.hpp"

#include <algorithm>
#include <cctype>
#include <format>
#include <iterator>
#include <map>
#include <set>
#include <sstream>
#include <vector>

#include "server/compare/text.hpp"

namespace opclock {
namespace {

/// The values that the flags and the sweep give to each macro.
using Macros = std::map<std::string, std::vector<std::string>>;

Macros macros_of(const Request& request) {
  Macros macros;
  for (const std::string& flag : request.flags) {
    if (!flag.starts_with("-D")) continue;
    const std::size_t equals = flag.find('=');
    macros[flag.substr(2, equals - 2)] = {equals == std::string::npos ? "1" : flag.substr(equals + 1)};
  }
  for (const SweepAxis& axis : request.sweep) macros[axis.name] = axis.values;
  return macros;
}

/// Every word of a request's code and of its macros' values.
std::set<std::string> words_of(const Request& request, const Macros& macros) {
  std::string code = as_text({request.expr, request.type, request.args, request.prelude, request.setup});
  for (const auto& [name, values] : macros) code += ' ' + as_text(values);
  std::ranges::replace_if(code, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
  std::istringstream words(code);
  return {std::istream_iterator<std::string>(words), {}};
}

/// A macro that the baseline depends on, and that the variant defines otherwise. Headers read the reserved names.
std::optional<std::string> differing_macro(const Request& baseline, const Request& variant) {
  Macros wanted = macros_of(baseline);
  Macros given = macros_of(variant);
  const std::set<std::string> words = words_of(baseline, wanted);
  for (const auto& [name, values] : given) wanted.try_emplace(name);
  for (const auto& [name, values] : wanted) {
    if (values != given[name] && (words.contains(name) || name.starts_with('_'))) return name;
  }
  return std::nullopt;
}

bool has_arithmetic_flag(const Request& request) {
  return std::ranges::any_of(request.flags, [](const std::string& flag) {
    return !flag.starts_with("-D") && !flag.starts_with("--std") && !flag.starts_with("--maxrregcount");
  });
}

}  // namespace

std::optional<std::string> why_not_reference(const Request& baseline, const Request& variant) {
  const bool same_text = baseline.expr == variant.expr;
  // A variant may bring helpers for its own expression.
  const bool prelude_fits = baseline.prelude == variant.prelude || (baseline.prelude.empty() && !same_text);
  for (const auto& [field, fits] : {std::pair{"type", baseline.type == variant.type},
                                    {"args", baseline.args == variant.args},
                                    {"prelude", prelude_fits},
                                    {"setup", baseline.setup == variant.setup}}) {
    if (!fits) return std::format("to have the baseline's {}", field);
  }
  if (const auto name = differing_macro(baseline, variant)) {
    return std::format(
        "to define {} as the baseline does, since the reference is compiled with the variant's macros. Write the "
        "baseline without that macro",
        *name);
  }
  if (same_text && has_arithmetic_flag(baseline) && !has_arithmetic_flag(variant))
    return "to come first: the reference is compiled without the baseline's flags, so it would be checked against "
           "itself";
  return std::nullopt;
}

}  // namespace opclock
