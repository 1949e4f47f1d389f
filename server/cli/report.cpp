#include "server/cli/report.hpp"

#include <algorithm>
#include <format>
#include <vector>

#include "server/cli/run_text.hpp"
#include "server/cli/terminal.hpp"
#include "server/compare/export.hpp"
#include "server/compare/text.hpp"

namespace opclock {
namespace {

constexpr std::size_t few_runs = 4;

std::string sass_section(const Json& run, const std::string& style) {
  if (style == "none" || member(run, "sass").is_null()) return "";
  const std::string listing = style == "annotated" ? annotated_sass_text(run) : sass_text(run, style == "full");
  if (listing.empty()) return "";
  const Json& count = member(run, "sass.instructions");
  return std::format("SASS, {} instruction{}:\n{}", as_text(count), count == 1 ? "" : "s", listing);
}

std::string diff_section(const Json& baseline, const Json& entry) {
  if (entry.at("same_code") == true) return "SASS: same machine code as the baseline\n";
  return "SASS, against the baseline:\n" + sass_diff_text(baseline, entry);
}

/// Takes the notes that all the runs have out of them, so that they are said once.
std::string take_common_notes(std::vector<Json>& runs) {
  std::string text;
  for (const Json& note : Json(member(runs[0], "notes"))) {
    const auto has_note = [&note](const Json& run) { return std::ranges::contains(member(run, "notes"), note); };
    if (!std::ranges::all_of(runs, has_note)) continue;
    text += text_at(note, "message") + '\n';
    for (Json& run : runs) std::erase(run["notes"].get_ref<Json::array_t&>(), note);
  }
  return text;
}

std::string differences_text(const Json& comparison) {
  std::string fields;
  for (const Json& difference : comparison.at("differences")) {
    fields += (fields.empty() ? "" : ", ") + text_at(difference, "field");
  }
  // That the expressions differ goes without saying.
  return fields.empty() || fields == "request.expr" ? "" : "The runs differ in " + fields + ".\n";
}

std::string comparison_link(std::span<const Json> runs) {
  const std::string site = site_of(runs);
  if (site.empty()) return "";
  std::string ids;
  std::string batch;
  for (const Json& run : runs) {
    if (member(run, "id").is_null()) continue;
    ids += (ids.empty() ? "" : ",") + text_at(run, "id");
    batch = text_at(run, "batch");
  }
  // Only runs that were just submitted, and so are a whole batch, have an index.
  const bool by_batch = runs.size() > few_runs && runs[0].contains("index");
  return std::format("\n{}/compare?{}\n", site, by_batch ? "batch=" + batch : "runs=" + ids);
}

}  // namespace

bool succeeded(const Json& run) { return member(run, "status") == "measured" || member(run, "status") == "compiled"; }

std::string site_of(std::span<const Json> runs) {
  for (const Json& run : runs) {
    if (const std::string url = text_at(run, "url"); !url.empty()) return url.substr(0, url.rfind("/runs/"));
  }
  return "";
}

void print_run(const Json& run, const ReportSettings& settings) {
  if (settings.format == "json") return print_json(run);
  if (settings.format == "csv") return print_csv(runs_csv({&run, 1}));
  if (settings.format == "markdown") return print(runs_markdown({&run, 1}));
  std::string text = figures_text(run) + details_text(run);
  for (const std::string& section : {sass_section(run, settings.sass), text_at(run, "url")}) {
    if (!section.empty()) text += '\n' + section;
  }
  print(text.ends_with('\n') ? text : text + '\n');
}

void print_comparison(const Json& comparison, std::span<const Json> runs, const ReportSettings& settings) {
  if (settings.format == "json") return print_json(comparison);
  if (settings.format == "csv") return print_csv(comparison_csv(comparison));
  if (settings.format == "markdown") return print(comparison_markdown(comparison));

  std::vector<Json> rest(runs.begin(), runs.end());
  std::string text = to_text(comparison_table(comparison)) + '\n';
  for (const std::string& finding : comparison_findings(comparison)) text += finding + '\n';
  text += differences_text(comparison) + take_common_notes(rest);
  for (const std::string& hardware : hardware_of(runs)) text += hardware + ".\n";

  const bool brief = settings.sass.empty() && runs.size() > few_runs;
  const Json& entries = comparison.at("runs");
  for (std::size_t at = 0; at < runs.size(); ++at) {
    if (brief) rest[at].erase("bound");
    std::string section = details_text(rest[at]);
    if (settings.sass == "diff" && !entries[at].at("diff").is_null()) {
      section += diff_section(entries[0], entries[at]);
    } else if (!brief) {
      section += sass_section(rest[at], settings.sass);
    }
    if (!section.empty()) text += std::format("\n== {}\n{}", text_at(entries[at], "label"), section);
  }
  print(text + comparison_link(runs));
}

}  // namespace opclock
