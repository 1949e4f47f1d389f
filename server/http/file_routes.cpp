// Sending and reading the files that requests name.

#include <format>

#include "server/http/routes.hpp"
#include "server/store/file_store.hpp"

namespace opclock {
namespace {

Reply set_reply(const FileSet& set, const std::vector<std::string>& missing) {
  return json_reply(
      {{"id", missing.empty() ? Json(id_of(set)) : Json()}, {"files", digests_json(set)}, {"missing", missing}});
}

Reply store_set(Service& service, const Call& call) {
  const Json body = json_body(call);
  if (body.size() != 1 || !body.contains("files") || body["files"].empty())
    throw Refusal("bad_request", R"(Send {"files": {"lib/f.h": "..."}}, with at least one file.)");
  const auto set = parse_files(body["files"]).transform(with_digests);
  if (!set) throw Refusal(set.error());
  return set_reply(*set, store_file_set(service.database, *set));
}

Reply get_set(Service& service, const Call& call) {
  const auto set = read_file_set(service.database, call.id, Texts::skipped);
  if (!set) throw Refusal("not_found", std::format("There is no set of files \"{}\".", call.id));
  return set_reply(*set, {});
}

Reply get_file(Service& service, const Call& call) {
  auto text = read_file(service.database, call.id);
  if (!text) throw Refusal("not_found", std::format("No file has the SHA-256 \"{}\".", call.id));
  return {.body = std::move(*text), .content_type = "text/plain; charset=utf-8"};
}

}  // namespace

std::vector<Route> file_routes() {
  return {
      {"POST", "/api/v1/file-sets", store_set},
      {"GET", "/api/v1/file-sets/:id", get_set},
      {"GET", "/api/v1/files/:id", get_file},
  };
}

}  // namespace opclock
