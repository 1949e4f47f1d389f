#include <algorithm>
#include <format>
#include <map>
#include <optional>
#include <ostream>
#include <set>
#include <stdexcept>

#include "server/cli/baseline.hpp"
#include "server/cli/commands.hpp"
#include "server/cli/input_files.hpp"
#include "server/cli/output_files.hpp"
#include "server/cli/suite.hpp"
#include "server/cli/terminal.hpp"
#include "server/compare/text.hpp"

namespace opclock {
namespace {

std::vector<Case> read_suite(const CheckCommand& command) {
  std::vector<Case> cases;
  std::set<std::string> names;
  for (const Json& entry : read_json_objects(command.suite)) {
    const std::size_t number = cases.size() + 1;
    try {
      cases.push_back(parse_case(entry));
      if (!names.insert(cases.back().name).second && !(command.baseline.empty() && command.save.empty())) {
        throw std::runtime_error(
            std::format("a baseline needs it to have a name other than \"{}\"", cases.back().name));
      }
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(std::format("{}, case {}: {}", command.suite, number, error.what()));
    }
    if (!command.gpu.empty()) cases.back().request["gpu"] = command.gpu;
    if (!command.arch.empty()) cases.back().request["arch"] = command.arch;
  }
  return cases;
}

/// A case can have several runs.
std::string name_of(const Case& test, const Json& run) {
  std::string name = test.name;
  if (const std::string sweep = text_at(run, "request.sweep"); !sweep.empty()) name += " [" + sweep + "]";
  if (member(test.request, "gpu") == "all") name += " [" + text_at(run, "gpu.name") + "]";
  return name;
}

void print_results(const std::vector<Json>& results, const std::string& format) {
  if (format == "json") return print_json(results);
  Table table{{{"result"},
               {"case"},
               {"cycles", Column::Kind::number},
               {"per cycle per SM", Column::Kind::number},
               {"problem"}}};
  // In CSV a figure stays a number.
  const auto cell = [&](const Json& result, std::string_view name, std::string_view unit) {
    const Json& run = result.at("run");
    return figure_at(member(run, name), unit) + (format == "csv" ? "" : ' ' + margin_at(run, name));
  };
  for (const Json& result : results) {
    std::string problems;
    for (const Json& problem : result.at("problems")) problems += (problems.empty() ? "" : "; ") + as_text(problem);
    table.rows.push_back({problems.empty() ? "ok" : "FAILED", one_line(text_at(result, "name"), 60),
                          cell(result, "latency", "cycles"), cell(result, "throughput", "per_cycle_per_sm"), problems});
  }
  print_table(table, format);
}

}  // namespace

bool execute(const CheckCommand& command) {
  const std::vector<Case> cases = read_suite(command);
  std::map<std::string, Json> baselines;
  if (!command.baseline.empty()) baselines = parse_baselines(read_json_objects(command.baseline), command.baseline);
  std::optional<OutputFile> save;
  if (!command.save.empty())
    save = OutputFile(command.save, {command.suite, command.baseline, command.runner.server.ca_file});
  std::vector<Json> requests(cases.size());
  std::ranges::transform(cases, requests.begin(), &Case::request);

  std::vector<Json> results;
  std::string saved;
  std::set<std::string> names;
  std::size_t failed = 0;
  for (Json& run : run_requests(requests, command.runner)) {
    const Case& test = cases.at(run.at("index"));
    const std::string name = name_of(test, run);
    std::vector<std::string> problems = unmet_expectations(test, run);
    if (!command.baseline.empty() && problems.empty()) {
      const auto found = baselines.find(name);
      problems = found == baselines.end() ? std::vector<std::string>{"not in the baseline; --save it again"}
                                          : regressions(found->second, run, command.tolerance_percent);
    }
    if (save && !names.insert(name).second) problems.emplace_back("an earlier run has this name in the baseline");
    saved += baseline_of(name, run).dump() + '\n';
    failed += !problems.empty();
    results.push_back({{"name", name}, {"passed", problems.empty()}, {"problems", problems}, {"run", std::move(run)}});
  }

  print_results(results, command.format);
  if (command.format == "text") print(std::format("\n{} passed, {} failed\n", results.size() - failed, failed));
  if (save && failed > 0) print_error("The baseline was not saved, since a case failed.\n");
  if (save && failed == 0) save->write([&](std::ostream& out) { out << saved; });
  return failed == 0;
}

}  // namespace opclock
