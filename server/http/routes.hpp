#pragma once

#include <string_view>
#include <vector>

#include "server/http/call.hpp"
#include "server/queue/service.hpp"

namespace opclock {

struct Route {
  enum class Access {
    /// Needs a token, where tokens are required.
    member,
    /// Needs none, and shows no run.
    visitor,
    /// Answers under any host name and through any proxy.
    probe,
  };

  std::string_view method;
  std::string_view path;
  Reply (*answer)(Service& service, const Call& call);
  /// Any other query parameter is refused, so that a misspelt filter is not taken for none.
  std::vector<std::string_view> parameters;
  Access access = Access::member;
};

std::vector<Route> submit_routes();
std::vector<Route> history_routes();
std::vector<Route> file_routes();
std::vector<Route> daemon_routes();
std::vector<Route> page_routes();

/// The page that a browser shows for an address that no route has.
Reply missing_page();

/// The call's body as JSON. The text is let go, as the call may go on to wait for an hour. Throws Refusal.
Json json_body(const Call& call);

/// Throws Refusal unless the run exists and the caller may change it.
void check_own(Service& service, const Call& call, const std::string& id);

}  // namespace opclock
