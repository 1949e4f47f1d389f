#include "server/cli/suite.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <stdexcept>
#include <string_view>

#include "server/cli/report.hpp"
#include "server/compare/text.hpp"

namespace opclock {
namespace {

struct KeptFigure {
  std::string_view path;
  bool higher_is_better = false;
  /// It stands in for a measurement, and counts only where the baseline has none.
  bool is_stand_in = false;
};

constexpr std::array<KeptFigure, 6> kept_figures{{{"latency.cycles"},
                                                  {"throughput.per_cycle_per_sm", true},
                                                  {"accuracy.max_ulp"},
                                                  {"accuracy.differing"},
                                                  {"estimate.cycles", false, true},
                                                  {"sass.instructions", false, true}}};

void check_range(const std::string& path, const Json& range) {
  const auto is_bound = [](const auto& item) {
    return (item.key() == "min" || item.key() == "max") && item.value().is_number();
  };
  const auto items = range.items();
  if (range.empty() || !std::all_of(items.begin(), items.end(), is_bound)) {
    throw std::runtime_error(std::format("the range of {} must have a number for \"min\", \"max\" or both", path));
  }
}

bool meets(const Json& found, const Json& expected) {
  if (!expected.is_object()) return found == expected;
  return found.is_number() && found >= expected.value("min", found) && found <= expected.value("max", found);
}

std::string shown(const Json& value) {
  if (value.is_null()) return "missing";
  return value.is_number_float() ? std::format("{:.5g}", value.get<double>()) : one_line(as_text(value), 80);
}

}  // namespace

Case parse_case(const Json& entry) {
  Case test{text_at(entry, "name"), entry.contains("expr") ? entry : member(entry, "request")};
  if (!test.request.is_object()) throw std::runtime_error("it needs a \"request\" object, or to be a request itself");
  if (test.name.empty()) test.name = text_at(test.request, "title");
  if (test.name.empty()) test.name = one_line(text_at(test.request, "expr"));
  if (entry.contains("expr")) return test;

  // Other text is the author's own remarks. Anything else would be an expectation that is silently never checked.
  for (const auto& item : entry.items()) {
    if (item.key() == "request" || (item.key() != "expect" && item.value().is_string())) continue;
    if (item.key() != "expect" || !item.value().is_object()) {
      throw std::runtime_error(
          std::format("\"{}\" is not understood; a case has a \"name\", a \"request\" object "
                      "and an \"expect\" object",
                      item.key()));
    }
    test.expect = item.value();
  }
  for (const auto& item : test.expect.items()) {
    if (item.value().is_object()) check_range(item.key(), item.value());
  }
  return test;
}

std::vector<std::string> unmet_expectations(const Case& test, const Json& run) {
  if (!succeeded(run) && !test.expect.contains("status") && !test.expect.contains("error.code")) {
    return {one_line(text_at(run, "status") + ": " + text_at(run, "error.message"), 200)};
  }
  std::vector<std::string> problems;
  if (member(run, "verdict") == "unverified" && !test.expect.contains("verdict")) problems.emplace_back("unverified");
  for (const auto& item : test.expect.items()) {
    const Json& found = member(run, item.key());
    if (meets(found, item.value())) continue;
    problems.push_back(std::format("{} is {}, expected {}", item.key(), shown(found), shown(item.value())));
  }
  return problems;
}

Json baseline_of(const Json& run) {
  Json baseline{{"verdict", member(run, "verdict")}, {"arch", member(run, "arch")}};
  const auto keep = [&](std::string_view path) {
    const std::size_t dot = path.find('.');
    if (const Json& value = member(run, path); !value.is_null())
      baseline[path.substr(0, dot)][path.substr(dot + 1)] = value;
  };
  keep("gpu.name");
  keep("toolchain.nvrtc");
  for (const KeptFigure& kept : kept_figures) keep(kept.path);
  return baseline;
}

std::vector<std::string> regressions(const Json& baseline, const Json& run, double tolerance_percent) {
  for (const std::string_view path : {"gpu.name", "arch"}) {
    if (member(baseline, path) == member(run, path)) continue;
    return {
        std::format("{} is {}, but {} in the baseline", path, shown(member(run, path)), shown(member(baseline, path)))};
  }
  if (member(run, "verdict") == "free") return {};
  if (member(baseline, "verdict") == "free") return {"it is no longer free"};

  std::vector<std::string> problems;
  const bool measured = baseline.contains("latency") || baseline.contains("throughput");
  for (const KeptFigure& kept : kept_figures) {
    const auto before = number_at(baseline, kept.path);
    const auto now = number_at(run, kept.path);
    if (!before || (kept.is_stand_in && measured)) continue;
    const double slack = *before * tolerance_percent / 100;
    if (now && (kept.higher_is_better ? *now >= *before - slack : *now <= *before + slack)) continue;
    problems.push_back(
        std::format("{} is {}, was {}", kept.path, shown(member(run, kept.path)), shown(member(baseline, kept.path))));
  }
  return problems;
}

}  // namespace opclock
