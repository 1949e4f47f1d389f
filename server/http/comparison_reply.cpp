#include "server/http/comparison_reply.hpp"

#include <algorithm>
#include <format>

#include "server/compare/abridged.hpp"
#include "server/compare/comparison.hpp"
#include "server/compare/export.hpp"
#include "server/compare/html.hpp"
#include "server/compare/markdown.hpp"
#include "server/http/views.hpp"

namespace opclock {
namespace {

std::optional<double> error_limit(const Call& call, const std::string& name) {
  const std::string text = call.text(name);
  const auto limit = parse_error_limit(text);
  if (!limit && !text.empty())
    throw Refusal("bad_request", std::format("`{}` must be a number from 0 up, such as 2 or 1e-6.", name));
  return limit;
}

}  // namespace

Reply comparison_reply(Service& service, const Call& call, const std::vector<std::string>& ids) {
  const std::string format = call.choice("format", {"json", "csv", "markdown", "html"});
  const ErrorBudget budget{error_limit(call, "max_ulp"), error_limit(call, "max_abs")};
  std::vector<RunRecord> records = read_runs(service.database, ids, Detail::result);
  for (const std::string& id : ids) {
    if (!std::ranges::contains(records, id, &RunRecord::id))
      throw Refusal("not_found", std::format("There is no run \"{}\".", id));
  }
  std::vector<Json> runs;
  for (const std::string& text : run_texts(service, call.base_url, std::move(records), Detail::result)) {
    runs.push_back(Json::parse(without_listings(text)));
  }
  const Json comparison = compare_runs(runs, budget);
  if (format == "json") return json_reply(comparison);
  if (format == "csv") return table_reply(format, comparison_csv(comparison));
  if (format == "markdown") return table_reply(format, comparison_markdown(comparison, runs));
  Reply reply = table_reply(format, comparison_html(comparison, runs));
  reply.headers["Content-Disposition"] = std::format(R"(attachment; filename="opclock-{}.html")", ids[0]);
  return reply;
}

}  // namespace opclock
