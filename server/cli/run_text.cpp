#include "server/cli/run_text.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <span>
#include <vector>

#include "server/compare/export.hpp"
#include "server/compare/sass_diff.hpp"
#include "server/compare/table.hpp"
#include "server/compare/text.hpp"

namespace opclock {
namespace {

/// A heading, with the lines of `text` beside it.
std::string item(std::string_view heading, std::string_view text) {
  std::string lines;
  for (const std::string_view line : lines_of(text)) {
    lines += std::format("{:<13}{}\n", lines.empty() ? heading : "", line);
  }
  return lines;
}

/// Runs are made by us, but a member that is null or missing must read as an empty list.
std::span<const Json> list_at(const Json& value, std::string_view path) {
  const Json& found = member(value, path);
  return found.is_array() ? std::span(found.get_ref<const Json::array_t&>()) : std::span<const Json>();
}

std::string spread_text(const Json& figures) {
  const auto spread = number_at(figures, "spread");
  if (!spread) return "";
  const double margin = number_at(figures, "margin").value_or(0);
  return std::format("  (spread {:.1f}%{})", *spread * 100,
                     margin > 0 ? std::format(", margin {:.1f}%", margin * 100) : "");
}

std::string cycles_text(const Json& figures) {
  if (!number_at(figures, "cycles")) return "";
  return std::format("{} cycles, {} ns", figure_at(figures, "cycles"), figure_at(figures, "ns"));
}

std::string verdict_text(const Json& run) {
  std::string verdict = text_at(run, "verdict");
  if (verdict == "verified") return "verified: the timed code is the expression";
  if (verdict == "free") return "free: it compiles to no instruction";
  return verdict == "unverified" ? "unverified: the timed code could not be shown to be the expression" : verdict;
}

std::string example_text(const Json& example) {
  if (example.is_null()) return "";
  return std::format(" at {}: {}, expected {}", text_at(example, "operands"), text_at(example, "got"),
                     text_at(example, "expected"));
}

std::string accuracy_text(const Json& accuracy) {
  if (accuracy.is_null()) return "";
  std::string text =
      std::format("against {}, on {} {} inputs\n", one_line(text_at(accuracy, "reference")),
                  member(accuracy, "exhaustive") == true ? "all" : "a sample of", text_at(accuracy, "inputs"));
  if (member(accuracy, "differing") == 0) {
    text += "no result differs\n";
  } else {
    text += std::format("{} differ ({:.3g}%)\n", text_at(accuracy, "differing"),
                        number_at(accuracy, "differing_share").value_or(0) * 100);
  }
  if (const Json& first = member(accuracy, "first_difference"); !first.is_null()) {
    text += "first" + example_text(first) + '\n';
  }
  using Names = std::initializer_list<std::pair<std::string, std::string>>;
  for (const auto& [key, name] : Names{{"ulp", "ULP"}, {"abs", "absolute"}, {"rel", "relative"}}) {
    if (number_at(accuracy, "max_" + key).value_or(0) == 0) continue;
    text += std::format("largest {} error {}{}\n", name, figure_at(accuracy, "max_" + key),
                        example_text(member(accuracy, "worst." + key)));
  }
  for (const auto& [key, name] : Names{{"nan", "NaN"}, {"infinity", "infinity"}, {"zero_sign", "the sign of zero"}}) {
    if (number_at(accuracy, key + "_mismatches").value_or(0) == 0) continue;
    text += std::format("{} disagree on {}\n", text_at(accuracy, key + "_mismatches"), name);
  }
  return text;
}

std::string parallelism_text(std::span<const Json> points) {
  if (points.empty()) return "";
  std::map<int, std::map<int, std::string>> rates;
  std::map<int, std::size_t> column_of;
  for (const Json& point : points) {
    rates[point.at("warps")][point.at("chains")] = figure_at(point, "per_cycle_per_sm");
    column_of[point.at("chains")] = 0;
  }
  Table table{{{"warps", Column::Kind::number}}};
  for (auto& [chains, column] : column_of) {
    column = table.columns.size();
    table.columns.push_back({std::format("{} chain{}", chains, chains == 1 ? "" : "s"), Column::Kind::number});
  }
  for (const auto& [warps, by_chains] : rates) {
    auto& row = table.rows.emplace_back(table.columns.size());
    row[0] = std::to_string(warps);
    for (const auto& [chains, rate] : by_chains) row[column_of[chains]] = rate;
  }
  return "evaluations per cycle per SM\n" + to_text(table);
}

/// The text of a diagnostic's field: "expr", "accuracy.reference" or "args[1]".
std::string source_of(const Json& run, const std::string& field) {
  const auto args = list_at(run, "request.args");
  for (std::size_t at = 0; at < args.size(); ++at) {
    if (field == std::format("args[{}]", at)) return as_text(args[at]);
  }
  return field.empty() ? "" : text_at(run, "request." + field);
}

std::string diagnostic_text(const Json& run, const Json& diagnostic) {
  const std::string field = text_at(diagnostic, "field");
  const auto line = static_cast<std::size_t>(number_at(diagnostic, "line").value_or(0));
  const auto column = static_cast<std::size_t>(number_at(diagnostic, "column").value_or(0));
  const std::string message = text_at(diagnostic, "message");
  if (line == 0) return (field.empty() ? "" : field + ": ") + message + '\n';
  std::string text = std::format("{}:{}:{}: {}\n", field, line, column, message);
  const std::string source = source_of(run, field);
  if (const auto lines = lines_of(source); line <= lines.size() && lines[line - 1].size() <= 200) {
    std::string shown(lines[line - 1]);
    std::ranges::replace(shown, '\t', ' ');
    text += std::format("  {}\n  {:>{}}\n", shown, '^', std::clamp<std::size_t>(column, 1, shown.size() + 1));
  }
  return text;
}

/// All but labels.
std::string indented(std::string_view text) {
  std::string lines;
  for (const std::string_view line : lines_of(text))
    lines += std::format("{}{}\n", line.ends_with(':') ? "" : "  ", line);
  return lines;
}

std::string hoisted_text(const Json& run) {
  const std::string hoisted = text_at(run, "sass.hoisted");
  return hoisted.empty() ? "" : "Done once, outside the loop:\n" + indented(hoisted);
}

}  // namespace

std::string figures_text(const Json& run) {
  std::string text = item("title", text_at(run, "title")) + item("expression", text_at(run, "request.expr"));
  const std::string args = text_at(run, "request.args");
  text += args.empty() ? item("type", text_at(run, "request.type")) : item("operands", args);
  text += item("flags", text_at(run, "request.flags")) + item("sweep", text_at(run, "request.sweep"));

  const Json& latency = member(run, "latency");
  const Json& throughput = member(run, "throughput");
  text += item(member(latency, "kind") == "back_to_back" ? "back to back" : "latency",
               cycles_text(latency) + spread_text(latency));
  if (latency.is_null() && number_at(run, "estimate.cycles")) {
    text += item("estimate", text_at(run, "estimate.cycles") + " cycles, from stall counts; not measured");
  }
  if (!throughput.is_null()) {
    text += item("throughput",
                 std::format("{} per cycle per SM, {} per second{}", figure_at(throughput, "per_cycle_per_sm"),
                             figure_at(throughput, "per_second"), spread_text(throughput)));
  }
  if (!member(run, "value").is_null()) {
    const std::string operands = text_at(run, "value.operands");
    const std::string result = text_at(run, "value.result");
    text += item("value", (result.empty() ? "none" : result) + (operands.empty() ? "" : " for " + operands));
  }
  text += item("verdict", verdict_text(run));
  if (run.at("status") != "measured" && run.at("status") != "failed") text += item("status", text_at(run, "status"));
  for (const std::string& hardware : hardware_of({&run, 1})) {
    const std::string clock = figure_at(run, "clock_mhz");
    text += item("platform", hardware + (clock.empty() ? "" : ", " + clock + " MHz"));
  }
  return text;
}

std::string error_text(const Json& run) {
  if (member(run, "error").is_null()) return "";
  std::string diagnostics;
  for (const Json& diagnostic : list_at(run, "error.diagnostics")) diagnostics += diagnostic_text(run, diagnostic);
  const std::string message = text_at(run, "error.message") + '\n';
  return diagnostics.contains(message) ? diagnostics : message + diagnostics;
}

std::string details_text(const Json& run) {
  std::string cases;
  for (const Json& value_case : list_at(run, "value_cases")) {
    cases += std::format("{} for {} = {} ({})\n", cycles_text(value_case), text_at(value_case, "operand"),
                         text_at(value_case, "value"), text_at(value_case, "class"));
  }
  std::string operands;
  for (const Json& operand : list_at(run, "operand_latency")) {
    const std::string cycles = cycles_text(operand);
    operands += std::format("from {}: {}\n", text_at(operand, "operand"), cycles.empty() ? "no figure" : cycles);
  }
  std::string text = item("other values", cases) + item("by operand", operands) +
                     item("bound", text_at(run, "bound.message")) +
                     item("parallelism", parallelism_text(list_at(run, "parallelism"))) +
                     item("accuracy", accuracy_text(member(run, "accuracy")));
  for (const Json& note : list_at(run, "notes")) text += item("note", text_at(note, "message"));
  return text + item("error", error_text(run));
}

std::string sass_text(const Json& run, bool with_subroutines) {
  const std::string whole = text_at(run, "sass.text");
  const auto lines = lines_of(whole);
  const std::size_t own = lines_before_subroutines(lines);
  if (with_subroutines || own == lines.size()) return indented(whole) + hoisted_text(run);
  return std::format("{}  ... and {} in subroutines, which --sass full shows\n{}",
                     indented({lines[0].begin(), lines[own].begin()}), text_at(run, "sass.subroutine_instructions"),
                     hoisted_text(run));
}

std::string annotated_sass_text(const Json& run) {
  Table table{{{"label"},
               {"path"},
               {"instruction"},
               {"stall", Column::Kind::number},
               {"waits"},
               {"sets"},
               {"pipe"},
               {"source"},
               {"meaning"}}};
  for (const Json& line : list_at(run, "sass.listing")) {
    const std::string read = text_at(line, "read_barrier");
    const std::string source = text_at(line, "source.field");
    table.rows.push_back({text_at(line, "label"), member(line, "critical") == true ? "*" : "", text_at(line, "text"),
                          text_at(line, "stall"), text_at(line, "wait"),
                          text_at(line, "write_barrier") + (read.empty() ? "" : " read " + read), text_at(line, "pipe"),
                          source.empty() ? "" : source + ":" + text_at(line, "source.line"), text_at(line, "meaning")});
  }
  return (table.rows.empty() ? "" : indented(to_text(table))) + hoisted_text(run);
}

std::string sass_diff_text(const Json& baseline, const Json& entry) {
  const std::string before = text_at(baseline, "sass.text");
  const std::string after = text_at(entry, "sass.text");
  const auto left = lines_of(before);
  const auto right = lines_of(after);
  std::size_t left_at = 0;
  std::size_t right_at = 0;
  const std::size_t left_own = lines_before_subroutines(left);
  const std::size_t right_own = lines_before_subroutines(right);
  bool subroutines_differ = false;
  std::string text;
  for (const Json& hunk : list_at(entry, "diff")) {
    const bool removed = hunk.at("op") == "removed";
    const bool added = hunk.at("op") == "added";
    for (std::size_t count = hunk.at("lines"); count > 0; --count) {
      if (removed ? left_at >= left_own : right_at >= right_own) {
        subroutines_differ |= removed || added;
      } else {
        text +=
            removed ? std::format("- {}\n", left[left_at]) : std::format("{} {}\n", added ? '+' : ' ', right[right_at]);
      }
      left_at += !added;
      right_at += !removed;
    }
  }
  return subroutines_differ ? text + "  ... and the subroutines differ, which --sass full shows\n" : text;
}

}  // namespace opclock
