// Finding, comparing, relabelling and deleting stored runs.

#include <algorithm>
#include <format>
#include <iterator>
#include <sstream>

#include "server/compare/abridged.hpp"
#include "server/http/comparison_reply.hpp"
#include "server/http/routes.hpp"
#include "server/http/views.hpp"

namespace opclock {
namespace {

constexpr std::size_t max_listed_ids = 500;
constexpr std::size_t max_compared = 200;
constexpr std::ptrdiff_t max_search_words = 16;

RunFilter read_filter(const Call& call) {
  std::istringstream words(call.text("q") + " " + call.text("author") + " " + call.text("tag"));
  if (std::distance(std::istream_iterator<std::string>(words), {}) > max_search_words) {
    throw Refusal("too_large", std::format("A search may have at most {} words.", max_search_words));
  }
  return {.author = call.text("author"),
          .tag = call.text("tag"),
          .status = call.choice("status", {"", "queued", "running", "measured", "compiled", "failed", "cancelled"}),
          .gpu = call.text("gpu"),
          .words = call.text("q"),
          .same_as = call.text("same_as"),
          .before = call.integer("cursor", INT64_MAX, 0, INT64_MAX),
          .limit = call.integer("limit", 50, 1, 1000)};
}

Reply list(Service& service, const Call& call) {
  RunPage page = call.query.contains("ids") ? RunPage{call.ids("ids", max_listed_ids)}
                                            : list_runs(service.database, read_filter(call));
  const Json next = page.next ? Json(std::to_string(*page.next)) : Json();
  Reply reply = runs_reply(service, call, {{"next", next}}, std::move(page.ids));
  // CSV and Markdown have no place for it.
  if (page.next) reply.headers["Next-Cursor"] = next;
  return reply;
}

Reply labels(Service& service, const Call&) {
  return json_reply({{"authors", list_authors(service.database)}, {"tags", list_tags(service.database)}});
}

Reply compare(Service& service, const Call& call) {
  return comparison_reply(service, call, call.ids("runs", max_compared));
}

std::string artifacts_of(const RunRecord& run) {
  if (!run.ended()) throw Refusal("conflict", "The run has not ended.");
  std::string text = decompress(run.ending.artifacts);
  if (text == "null" || text == "{}") throw Refusal("not_found", "The run ended before it had any kernels.");
  return text;
}

Reply artifacts(Service& service, const Call& call) {
  return {.body = artifacts_of(existing_run(service, call.id, Detail::artifacts)) + "\n"};
}

Reply standalone(Service& service, const Call& call) {
  const RunRecord run = existing_run(service, call.id, Detail::artifacts);
  Json kernels = Json::parse(with_empty_lists(artifacts_of(run), "kernels"));
  kernels.emplace("harness", run.ending.harness);
  if (run.ending.status == "failed") throw Refusal("conflict", "The run failed, so there is no measurement to repeat.");
  return {.body = standalone_source(Json::parse(without_listings(decompress(run.ending.result))), kernels),
          .content_type = "text/plain; charset=utf-8",
          .headers = {{"Content-Disposition", std::format(R"(attachment; filename="opclock-{}.cu")", run.id)}}};
}

Reply relabel(Service& service, const Call& call) {
  Json change = json_body(call);
  if (!change.is_object() || change.empty() || change.size() != change.count("title") + change.count("tags")) {
    throw Refusal("bad_request", "Send an object with `title`, `tags` or both. The rest of a run cannot change.");
  }
  // The same rules hold as for a new run.
  change["expr"] = "a";
  const auto checked = parse_request(change);
  if (!checked) throw Refusal(checked.error());
  check_own(service, call, call.id);
  relabel_run(service.database, call.id, [&](Json& request) {
    if (change.contains("title")) request["title"] = checked->title;
    if (change.contains("tags")) request["tags"] = checked->tags;
  });
  return run_reply(service, call, call.id);
}

Reply remove(Service& service, const Call& call) {
  check_own(service, call, call.id);
  delete_run(service.database, call.id);
  return {.status = 204};
}

}  // namespace

std::vector<Route> history_routes() {
  return {
      {"GET",
       "/api/v1/runs",
       list,
       {"q", "author", "tag", "status", "gpu", "same_as", "ids", "limit", "cursor", "view", "format"}},
      {"GET", "/api/v1/labels", labels},
      {"GET", "/api/v1/compare", compare, {"runs", "max_ulp", "max_abs", "format"}},
      {"GET", "/api/v1/runs/:id/artifacts", artifacts},
      {"GET", "/api/v1/runs/:id/standalone.cu", standalone},
      {"PATCH", "/api/v1/runs/:id", relabel},
      {"DELETE", "/api/v1/runs/:id", remove},
  };
}

}  // namespace opclock
