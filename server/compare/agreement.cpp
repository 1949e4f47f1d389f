#include "server/compare/agreement.hpp"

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

/// A macro that the baseline depends on, and that the variant defines otherwise. The toolkit's headers read the
/// reserved names, and the user's own may read any.
std::optional<std::string> differing_macro(const Request& baseline, const Request& variant, bool has_headers) {
  Macros wanted = macros_of(baseline);
  Macros given = macros_of(variant);
  const std::set<std::string> words = words_of(baseline, wanted);
  for (const auto& [name, values] : given) wanted.try_emplace(name);
  for (const auto& [name, values] : wanted) {
    if (values != given[name] && (has_headers || words.contains(name) || name.starts_with('_'))) return name;
  }
  return std::nullopt;
}

}  // namespace

bool has_arithmetic_flag(const Request& request) {
  return std::ranges::any_of(request.flags, [](const std::string& flag) {
    return !flag.starts_with("-D") && !flag.starts_with("--std") && !flag.starts_with("--maxrregcount");
  });
}

std::optional<std::string> why_not_reference(const SlimRequest& baseline, const SlimRequest& variant) {
  const Request& first = baseline.request;
  const Request& other = variant.request;
  const bool same_text = first.expr == other.expr;
  // A variant may bring helpers for its own expression.
  const bool brings_helpers = first.prelude.empty() && baseline.files.empty() && !same_text;
  const bool same_launch = std::ranges::all_of(
      launch_fields, [&](std::string_view field) { return launch_size(first, field) == launch_size(other, field); });
  for (const auto& [field, fits] : {std::pair{"type", first.type == other.type},
                                    {"args", first.args == other.args},
                                    {"prelude", first.prelude == other.prelude || brings_helpers},
                                    {"files", baseline.files == variant.files || brings_helpers},
                                    {"setup", first.setup == other.setup},
                                    {"threads, cluster and shared_bytes", same_launch}}) {
    if (!fits) return std::format("to have the baseline's {}", field);
  }
  if (const auto name = differing_macro(first, other, !baseline.files.empty())) {
    return std::format(
        "to define {} as the baseline does, since the reference is compiled with the variant's macros. Write the "
        "baseline without that macro",
        *name);
  }
  if (same_text && has_arithmetic_flag(first) && !has_arithmetic_flag(other))
    return "to come first: the reference is compiled without the baseline's flags, so it would be checked against "
           "itself";
  return std::nullopt;
}

}  // namespace opclock
