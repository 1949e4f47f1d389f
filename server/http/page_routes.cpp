// The pages are one document, which reads its address and calls the API.

#include <filesystem>

#include "jit/support/embedded.hpp"
#include "server/http/routes.hpp"

namespace opclock {
namespace {

Reply web_file(const std::string& name) {
  static const std::map<std::string, std::string> types{{".html", "text/html; charset=utf-8"},
                                                        {".js", "text/javascript; charset=utf-8"},
                                                        {".css", "text/css; charset=utf-8"},
                                                        {".svg", "image/svg+xml"},
                                                        {".woff2", "font/woff2"}};
  const auto file = embedded_files().find("web/" + name);
  const auto type = types.find(std::filesystem::path(name).extension());
  if (file == embedded_files().end() || type == types.end()) {
    return error_reply({"not_found", embedded_files().contains("web/index.html")
                                         ? "There is no such file."
                                         : "This opclock was built without its pages."});
  }
  return {.body = std::string(file->second), .content_type = type->second};
}

Reply page(Service&, const Call&) { return web_file("index.html"); }

Reply asset(Service&, const Call& call) {
  Reply reply = web_file("assets/" + call.id);
  // The name has a hash of the content.
  if (reply.status == 200) reply.headers["Cache-Control"] = "public, max-age=31536000, immutable";
  return reply;
}

}  // namespace

Reply missing_page() {
  Reply reply = web_file("index.html");
  reply.status = 404;
  return reply;
}

std::vector<Route> page_routes() {
  std::vector<Route> routes{{"GET", "/assets/:id", asset, {}, Route::Access::visitor}};
  for (const char* path : {"/", "/runs/:id", "/compare", "/history", "/table", "/gpus", "/login"}) {
    routes.push_back({"GET", path, page, {}, Route::Access::visitor});
  }
  return routes;
}

}  // namespace opclock
