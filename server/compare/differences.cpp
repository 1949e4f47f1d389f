#include "server/compare/differences.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "server/compare/text.hpp"

namespace opclock {
namespace {

/// What can change a figure, the most telling first.
constexpr std::array<std::string_view, 14> cost_fields{
    "request.sweep", "request.expr",    "request.type",  "request.args",    "request.flags",
    "request.feed",  "gpu.name",        "arch",          "toolchain.nvrtc", "toolchain.opclock",
    "gpu.driver",    "request.prelude", "request.setup", "gpu.uuid"};

std::string name_of(const Json& run) {
  const std::string title = text_at(run, run.contains("title") ? "title" : "request.title");
  return one_line(title.empty() ? text_at(run, "request.expr") : title, 48);
}

/// Adds to each name the values of `field`, where they tell runs of the same name apart.
void tell_apart(const std::vector<std::string>& names, std::vector<std::string>& details, std::span<const Json> runs,
                std::string_view field) {
  std::map<std::pair<std::string, std::string>, std::vector<std::size_t>> namesakes;
  for (std::size_t run = 0; run < runs.size(); ++run) namesakes[{names[run], details[run]}].push_back(run);
  for (const auto& [name, group] : namesakes) {
    if (group.size() < 2) continue;
    std::vector<std::string> values;
    for (const std::size_t run : group) values.push_back(one_line(text_at(runs[run], field), 48));
    if (std::ranges::count(values, values[0]) == std::ssize(values)) continue;
    for (std::size_t at = 0; at < group.size(); ++at) {
      std::string& detail = details[group[at]];
      detail += (detail.empty() || values[at].empty() ? "" : "; ") + values[at];
    }
  }
}

/// A sweep's value as a number, if it is one: `4`, `"0.5f"`, `"0x10"`, `"1 << 20"`.
Json sweep_number(const std::string& value) {
  char* end = nullptr;
  const double number = std::strtod(value.c_str(), &end);
  if (end == value.c_str() || !std::isfinite(number)) return nullptr;
  std::string rest = end;
  std::erase_if(rest, [](char c) { return std::string_view(" uUlLfF").contains(c); });
  if (rest.empty()) return number;
  const bool shift = rest.starts_with("<<") && rest.size() > 2 && rest.size() <= 4 &&
                     rest.find_first_not_of("0123456789", 2) == std::string::npos;
  return shift ? Json(std::ldexp(number, std::stoi(rest.substr(2)))) : Json();
}

}  // namespace

Json differing_fields(std::span<const Json> runs) {
  Json differences = Json::array();
  for (const std::string_view field : cost_fields) {
    std::vector<std::string> values;
    for (const Json& run : runs) values.push_back(text_at(run, field));
    // A run that failed or was only compiled has no GPU, which is not another GPU.
    std::set<std::string_view> distinct(values.begin(), values.end());
    if (!field.starts_with("request.")) distinct.erase("");
    if (distinct.size() < 2) continue;
    differences.push_back({{"field", field}, {"values", values}});
  }
  return differences;
}

std::vector<std::string> run_labels(std::span<const Json> runs) {
  std::vector<std::string> names;
  for (const Json& run : runs) names.push_back(name_of(run));
  std::vector<std::string> details(runs.size());
  for (const std::string_view field : cost_fields) {
    if (field != "gpu.uuid") tell_apart(names, details, runs, field);
  }
  tell_apart(names, details, runs, "author");
  tell_apart(names, details, runs, "id");
  for (std::size_t run = 0; run < runs.size(); ++run) {
    if (!details[run].empty()) names[run] += " [" + details[run] + "]";
  }
  return names;
}

Json sweep_curves(std::span<const Json> runs) {
  struct Curve {
    std::string axis;
    /// What the curve's runs have in common: a run without this axis.
    Json common;
    std::vector<Json> points;
  };
  std::vector<Curve> curves;
  std::map<std::vector<std::string>, std::size_t> curve_of;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    const Json& sweep = member(runs[run], "request.sweep");
    if (!sweep.is_object()) continue;
    for (const auto& axis : sweep.items()) {
      Json others = sweep;
      others.erase(axis.key());
      std::vector<std::string> key{axis.key(), as_text(others)};
      for (const std::string_view field : cost_fields) {
        if (field != "request.sweep" && field != "gpu.uuid") key.push_back(text_at(runs[run], field));
      }
      const auto [found, is_new] = curve_of.try_emplace(std::move(key), curves.size());
      if (is_new) {
        Json common{{"title", name_of(runs[run])}};
        for (const char* name : {"request", "gpu", "arch", "toolchain"}) common[name] = member(runs[run], name);
        common["request"]["sweep"] = others;
        curves.push_back({axis.key(), std::move(common), {}});
      }
      const std::string value = as_text(axis.value());
      curves[found->second].points.push_back({{"run", run}, {"value", value}, {"x", sweep_number(value)}});
    }
  }
  std::erase_if(curves, [](const Curve& curve) { return curve.points.size() < 2; });

  std::vector<Json> commons;
  commons.reserve(curves.size());
  for (Curve& curve : curves) commons.push_back(std::move(curve.common));
  const auto labels = run_labels(commons);
  Json result = Json::array();
  for (Curve& curve : curves) {
    if (std::ranges::all_of(curve.points, [](const Json& point) { return point["x"].is_number(); })) {
      std::ranges::stable_sort(curve.points, {}, [](const Json& point) { return point["x"].get<double>(); });
    }
    result.push_back({{"axis", curve.axis}, {"label", labels[result.size()]}, {"points", curve.points}});
  }
  return result;
}

}  // namespace opclock
