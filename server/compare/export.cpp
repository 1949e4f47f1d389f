#include "server/compare/export.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <format>
#include <string_view>
#include <vector>

#include "jit/result/json.hpp"
#include "server/compare/differences.hpp"
#include "server/compare/launch_text.hpp"
#include "server/compare/text.hpp"

namespace opclock {
namespace {

using Kind = Column::Kind;

/// A CSV column is named after the member that it holds, and holds it at full precision. Scripts count columns, so new
/// ones go at the end.
std::string members_csv(std::span<const Json> rows, std::span<const std::string_view> texts,
                        std::span<const std::string_view> numbers, std::span<const std::string_view> last_texts) {
  Table table;
  for (const std::string_view path : texts) table.columns.push_back({std::string(path), Kind::text});
  for (const std::string_view path : numbers) table.columns.push_back({std::string(path), Kind::number});
  for (Column& column : launch_and_error_columns()) {
    if (!std::ranges::contains(numbers, column.title)) table.columns.push_back(std::move(column));
  }
  for (const std::string_view path : last_texts) table.columns.push_back({std::string(path), Kind::text});
  for (const Json& row : rows) {
    auto& cells = table.rows.emplace_back();
    for (const Column& column : table.columns) cells.push_back(text_at(row, column.title));
  }
  return to_csv(table);
}

std::string standing_cell(const Json& figures) {
  const std::string standing = text_at(figures, "standing");
  if (standing == "same_code") return "same code";
  if (standing == "no_clear_difference") return "no clear difference";
  const auto ratio = number_at(figures, "ratio");
  return ratio && standing != "baseline" ? figure(ratio) + "x" : standing;
}

std::string differing_cell(const Json& run) {
  const auto share = number_at(run, "accuracy.differing_share");
  return share ? std::format("{:.3g}%", *share * 100) : "";
}

/// Each launch that the runs have, once.
std::vector<std::string> launches_of(const Json& comparison) {
  std::vector<std::string> launches;
  for (const Json& run : comparison.at("runs")) {
    if (std::string launch = launch_text(run); !launch.empty() && !std::ranges::contains(launches, launch))
      launches.push_back(std::move(launch));
  }
  return launches;
}

std::string budget_text(const Json& comparison) {
  std::string limits;
  for (const auto& [name, unit] : {std::pair{"max_ulp", "ULP"}, {"max_abs", "absolute"}}) {
    if (const auto limit = number_at(comparison.at("error_budget"), name))
      limits += std::format("{}{} {}", limits.empty() ? "" : " and ", *limit, unit);
  }
  const bool alike = std::ranges::none_of(list_at(comparison, "differences"), [](const Json& difference) {
    return difference.at("field") == "request.accuracy";
  });
  return std::format("Error budget: {}.{}", limits,
                     alike ? "" : " The errors are against different references or ranges.");
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || std::string_view(",-./:_").contains(c); };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  std::string word = "'";
  for (const char byte : one_line(text)) word += byte == '\'' ? std::string(R"('\'')") : std::string(1, byte);
  return word + '\'';
}

}  // namespace

std::string remark(const Json& run) {
  std::string status = text_at(run, "status");
  if (status == "failed") return "failed: " + text_at(run, "error.code");
  if (status != "measured" && status != "compiled") return status;
  if (member(run, "verdict") != "verified") return text_at(run, "verdict");
  if (status == "compiled") return "not measured";
  std::vector<std::string> remarks;
  if (member(run, "latency").is_null() && member(run, "throughput").is_null()) remarks.emplace_back("no figure");
  if (member(run, "latency.kind") == "back_to_back") remarks.emplace_back("back to back");
  if (!figures_with_own_listing(run).empty()) remarks.emplace_back("own listing");
  return as_text(remarks);
}

std::vector<Column> launch_and_error_columns() {
  std::vector<Column> columns;
  const auto add = [&](Kind kind, std::initializer_list<const char*> paths) {
    for (const char* path : paths) columns.push_back({path, kind});
  };
  add(Kind::number, {"launch.threads", "launch.cluster", "launch.shared_bytes", "throughput.flops_per_second",
                     "throughput.bytes_per_second", "latency.range.low_cycles", "latency.range.high_cycles",
                     "memory.l1.cycles", "memory.l2.cycles", "memory.dram.cycles"});
  add(Kind::text, {"memory.served_by", "accuracy.reference", "accuracy.exhaustive"});
  add(Kind::number,
      {"accuracy.inputs", "accuracy.differing", "accuracy.differing_share", "accuracy.max_abs", "accuracy.max_rel",
       "accuracy.nan_mismatches", "accuracy.infinity_mismatches", "accuracy.zero_sign_mismatches"});
  return columns;
}

std::string runs_csv(std::span<const Json> runs) {
  static constexpr auto texts =
      std::to_array<std::string_view>({"id", "url", "created_at", "author", "title", "tags", "request.expr",
                                       "request.type", "request.args", "request.flags", "request.sweep", "status",
                                       "verdict", "error.code", "gpu.name", "arch", "toolchain.nvrtc", "latency.kind"});
  static constexpr auto numbers = std::to_array<std::string_view>(
      {"latency.cycles", "latency.ns", "latency.spread", "throughput.per_cycle_per_sm", "throughput.per_second",
       "throughput.spread", "clock_mhz", "estimate.cycles", "sass.instructions", "sass.registers", "accuracy.max_ulp",
       "latency.margin", "throughput.margin"});
  static constexpr auto last_texts = std::to_array<std::string_view>({"request.carry", "request.files"});
  return members_csv(runs, texts, numbers, last_texts);
}

Table runs_table(std::span<const Json> runs) {
  Table table{{{"id"},
               {"created"},
               {"author"},
               {"title"},
               {"expression", Kind::code},
               {"operands", Kind::code},
               {"flags", Kind::code},
               {"sweep", Kind::code},
               {"launch"},
               {"cycles", Kind::number},
               {"margin", Kind::number},
               {"ns", Kind::number},
               {"per cycle per SM", Kind::number},
               {"margin", Kind::number},
               {"compute", Kind::number},
               {"bandwidth", Kind::number},
               {"served by"},
               {"GPU"},
               {"remark"}}};
  for (const Json& run : runs) {
    std::string created = text_at(run, "created_at").substr(0, 16);
    std::ranges::replace(created, 'T', ' ');
    const std::string args = text_at(run, "request.args");
    const std::string gpu = text_at(run, "gpu.name");
    table.rows.push_back(
        {text_at(run, "id"), created, one_line(text_at(run, "author"), 24), one_line(text_at(run, "title"), 24),
         one_line(text_at(run, "request.expr"), 40), one_line(args.empty() ? text_at(run, "request.type") : args, 24),
         one_line(text_at(run, "request.flags"), 24), text_at(run, "request.sweep"), launch_text(run),
         figure_at(run, "latency.cycles"), margin_at(run, "latency"), figure_at(run, "latency.ns"),
         figure_at(run, "throughput.per_cycle_per_sm"), margin_at(run, "throughput"), flops_text(run),
         bandwidth_text(run), text_at(run, "memory.served_by"), gpu.empty() ? text_at(run, "arch") : gpu, remark(run)});
  }
  return table;
}

std::string comparison_csv(const Json& comparison) {
  static constexpr auto texts =
      std::to_array<std::string_view>({"id", "url", "label", "author", "expr", "status", "verdict", "gpu.name", "arch",
                                       "same_code", "latency.kind", "latency.standing", "throughput.standing"});
  static constexpr auto numbers = std::to_array<std::string_view>(
      {"latency.cycles", "latency.ns", "latency.spread", "latency.ratio", "throughput.per_cycle_per_sm",
       "throughput.per_second", "throughput.spread", "throughput.ratio", "estimate.cycles", "sass.instructions",
       "accuracy.max_ulp", "accuracy.differing_share", "latency.margin", "throughput.margin"});
  static constexpr auto last_texts = std::to_array<std::string_view>({"error_budget"});
  return members_csv(list_at(comparison, "runs"), texts, numbers, last_texts);
}

Table comparison_table(const Json& comparison) {
  const bool by_time = comparison.at("basis") == "time";
  const bool launches_differ = launches_of(comparison).size() > 1;
  const bool limits_abs = number_at(comparison, "error_budget.max_abs").has_value();
  Table table{{{"expression", Kind::code},
               {"launch"},
               {"cycles", Kind::number},
               {"margin", Kind::number},
               {"ns", Kind::number},
               {"latency", Kind::number},
               {by_time ? "per second" : "per cycle per SM", Kind::number},
               {"margin", Kind::number},
               {"throughput", Kind::number},
               {"compute", Kind::number},
               {"bandwidth", Kind::number},
               {"served by"},
               {"estimated cycles", Kind::number},
               {"instructions", Kind::number},
               {"max ULP", Kind::number},
               {"max absolute", Kind::number},
               {"differing", Kind::number},
               {"error budget"},
               {"remark"}}};
  for (const Json& run : comparison.at("runs")) {
    const bool measured = member(run, "status") == "measured";
    table.rows.push_back({text_at(run, "label"), launches_differ ? launch_text(run) : "",
                          figure_at(run, "latency.cycles"), margin_at(run, "latency"), figure_at(run, "latency.ns"),
                          standing_cell(run.at("latency")),
                          figure_at(run, by_time ? "throughput.per_second" : "throughput.per_cycle_per_sm"),
                          margin_at(run, "throughput"), standing_cell(run.at("throughput")), flops_text(run),
                          bandwidth_text(run), text_at(run, "memory.served_by"),
                          measured ? "" : text_at(run, "estimate.cycles"), text_at(run, "sass.instructions"),
                          figure_at(run, "accuracy.max_ulp"), limits_abs ? figure_at(run, "accuracy.max_abs") : "",
                          differing_cell(run), text_at(run, "error_budget"), remark(run)});
  }
  return table;
}

std::vector<std::string> comparison_findings(const Json& comparison) {
  std::vector<std::string> findings{"Latency: " + text_at(comparison, "winners.latency.message") + ".",
                                    "Throughput: " + text_at(comparison, "winners.throughput.message") + "."};
  if (!member(comparison, "error_budget").is_null()) findings.push_back(budget_text(comparison));
  const std::vector<std::string> launches = launches_of(comparison);
  const bool all_known = std::ranges::all_of(list_at(comparison, "runs"), [](const Json& run) {
    return !member(run, "launch").is_null() || !is_from_earlier_engine(run);
  });
  if (launches.size() == 1)
    findings.push_back(std::format("Launch: {}{}.", launches[0], all_known ? "" : ", where it is known"));
  if (launches.size() > 1) {
    const std::size_t others = launches.size() - 2;
    findings.push_back(std::format("The launches differ: {}, against {}{}.", launches[0], launches[1],
                                   others > 0 ? std::format(" and {} more", others) : ""));
  }
  return findings;
}

std::string differences_text(const Json& comparison) {
  std::string fields;
  for (const Json& difference : comparison.at("differences")) {
    fields += (fields.empty() ? "" : ", ") + text_at(difference, "field");
  }
  // That the expressions differ goes without saying.
  return fields.empty() || fields == "request.expr" ? "" : "The runs differ in " + fields + ".";
}

std::optional<Offer> offer_to_run_again(const Json& comparison) {
  const auto runs = list_at(comparison, "runs");
  std::vector<std::string> labels;
  std::string ids;
  bool measured = true;
  for (const Json& run : runs) {
    if (!std::ranges::contains(list_at(comparison, "earlier_engine"), member(run, "id"))) continue;
    labels.push_back(text_at(run, "label"));
    ids += (ids.empty() ? "" : ",") + text_at(run, "id");
    measured = measured && member(run, "status") == "measured";
  }
  if (labels.empty()) return std::nullopt;
  return Offer{std::format("An earlier engine {} {}, and today's may answer otherwise. To run {} again:",
                           measured ? "measured" : "ran", name_some(labels), labels.size() == 1 ? "it" : "them"),
               std::format("opclock run --server {} --again {}", shell_word(site_of(runs)), shell_word(ids))};
}

std::vector<std::string> figures_with_own_listing(const Json& run) {
  std::vector<std::string> names{"latency", "throughput"};
  std::erase_if(names, [&](const std::string& name) { return member(run, name + ".sass").is_null(); });
  return names;
}

std::string site_of(std::span<const Json> runs) {
  for (const Json& run : runs) {
    if (const std::string url = text_at(run, "url"); !url.empty()) return url.substr(0, url.rfind("/runs/"));
  }
  return "";
}

Table with_links(Table table, std::span<const Json> runs) {
  table.columns.push_back({"link", Kind::link});
  for (std::size_t row = 0; row < runs.size(); ++row) table.rows[row].push_back(text_at(runs[row], "url"));
  return table;
}

std::vector<std::string> hardware_of(std::span<const Json> runs) {
  std::vector<std::string> lines;
  for (const Json& run : runs) {
    const std::string arch = text_at(run, "arch");
    const std::string gpu = text_at(run, "gpu.name");
    if (arch.empty() || (gpu.empty() && member(run, "sass").is_null())) continue;
    const std::string nvrtc = text_at(run, "toolchain.nvrtc");
    std::string line = gpu.empty() ? "Compiled for " + arch : std::format("{} ({})", gpu, arch);
    if (!nvrtc.empty()) line += ", NVRTC " + nvrtc;
    if (!std::ranges::contains(lines, line)) lines.push_back(line);
  }
  return lines;
}

}  // namespace opclock
