#include "server/cli/request_options.hpp"

#include <cmath>
#include <cstdlib>
#include <format>
#include <stdexcept>
#include <utility>

#include "server/cli/input_files.hpp"
#include "server/compare/text.hpp"

namespace opclock {
namespace {

/// Splits "NAME=A,B" at the commas outside brackets, so that a value may be a call.
std::pair<std::string, std::vector<std::string>> split_assignment(const std::string& text, const char* usage) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) throw std::runtime_error(std::format("write {}, not \"{}\"", usage, text));
  std::vector<std::string> values(1);
  int depth = 0;
  for (const char c : text.substr(equals + 1)) {
    depth += (c == '(' || c == '{') - (c == ')' || c == '}');
    if (c == ',' && depth == 0) {
      values.emplace_back();
    } else {
      values.back() += c;
    }
  }
  for (std::string& value : values) value = one_line(value);
  return {one_line(text.substr(0, equals)), values};
}

Json sweep_of(const std::vector<std::string>& axes) {
  Json sweep;
  for (const std::string& axis : axes) {
    const auto [name, values] = split_assignment(axis, "--sweep N=1,2,4");
    for (const std::string& value : values) {
      // Only a whole number means the same once it is JSON: 1.0 and 1e3 must reach the compiler as they were typed.
      const Json number = Json::parse(value, nullptr, false);
      sweep[name].push_back(number.is_number_integer() && number.dump() == value ? number : Json(value));
    }
  }
  return sweep;
}

Json ranges_of(const std::vector<std::string>& ranges) {
  constexpr const char* usage = "--over a=LOW,HIGH";
  Json over;
  for (const std::string& range : ranges) {
    const auto [name, bounds] = split_assignment(range, usage);
    over[name] = Json::array();
    for (const std::string& bound : bounds) {
      char* end = nullptr;
      const double number = std::strtod(bound.c_str(), &end);
      const std::string_view suffix = end;
      if (bounds.size() != 2 || end == bound.c_str() || !std::isfinite(number) || !(suffix.empty() || suffix == "f")) {
        throw std::runtime_error(std::format("write {} with two finite numbers, not \"{}\"", usage, range));
      }
      over[name].push_back(number);
    }
  }
  return over;
}

Json common_fields(const RequestOptions& options) {
  Json fields = Json::object();
  for (const auto& [name, text] : options.texts) {
    if (!text.empty()) fields[name] = text;
  }
  for (const auto& [name, list] : options.lists) {
    if (!list.empty()) fields[name] = list;
  }
  if (!options.prelude_file.empty()) fields["prelude"] = read_text_file(options.prelude_file);
  if (!options.sweeps.empty()) fields["sweep"] = sweep_of(options.sweeps);
  if (!options.reference.empty()) fields["accuracy"]["reference"] = options.reference;
  return fields;
}

/// A reference is compiled with the variant's own declarations, so it is the baseline only where they are the same.
void check_against_first(std::vector<Json>& requests) {
  if (requests.size() < 2) throw std::runtime_error("--agree needs a baseline and at least one variant");
  const Json& baseline = requests[0];
  for (std::size_t at = 1; at < requests.size(); ++at) {
    for (const std::string_view field : {"type", "args", "prelude", "setup"}) {
      const std::string wanted = text_at(baseline, field);
      if (wanted == text_at(requests[at], field) || (field == "prelude" && wanted.empty())) continue;
      throw std::runtime_error(std::format("--agree needs request {} to have the baseline's {}", at + 1, field));
    }
    requests[at]["accuracy"]["reference"] = member(baseline, "expr");
  }
}

}  // namespace

std::vector<Json> make_requests(const RequestOptions& options) {
  std::vector<Json> requests;
  for (const std::string& file : options.files) {
    for (Json& request : read_json_objects(file)) requests.push_back(std::move(request));
  }
  for (const std::string& expression : options.expressions) requests.push_back({{"expr", expression}});
  if (requests.empty()) throw std::runtime_error("give an expression, as in: opclock run 'a / b'");

  const Json fields = common_fields(options);
  for (Json& request : requests) request.update(fields);
  if (options.agree) check_against_first(requests);
  if (options.ranges.empty()) return requests;

  const Json over = ranges_of(options.ranges);
  bool used = false;
  for (Json& request : requests) {
    if (!member(request, "accuracy").is_object()) continue;
    request["accuracy"]["over"] = over;
    used = true;
  }
  if (!used) throw std::runtime_error("--over needs --reference or --agree");
  return requests;
}

}  // namespace opclock
