#include "server/cli/runner.hpp"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

namespace opclock {
namespace {

std::string login_name() {
  for (const char* variable : {"LOGNAME", "USER"}) {
    if (const char* name = std::getenv(variable); name && *name) return name;
  }
  const passwd* user = getpwuid(geteuid());
  return user ? user->pw_name : "anonymous";
}

}  // namespace

std::vector<Json> run_requests(std::vector<Json> requests, const RunnerSettings& settings, const FileSets& files) {
  const std::string author = login_name();
  for (Json& request : requests) {
    if (request.is_object() && !request.contains("author")) request["author"] = author;
  }
  return settings.server.url.empty() ? run_here(requests, settings.engine, files)
                                     : run_on_server(requests, settings.server, files);
}

}  // namespace opclock
