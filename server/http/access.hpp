#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/http/call.hpp"
#include "server/queue/settings.hpp"

namespace opclock {

/// They are not only when the daemon listens on loopback and has been told of no proxy.
bool tokens_required(const ServeSettings& settings);

/// Refuses a call from another site's page and, where there are no tokens, one that was not addressed to loopback or
/// that came through a proxy.
void check_origin(const Call& call, const ServeSettings& settings);

/// From the bearer header, and from the cookie; empty if there is none.
std::string presented_token(const Call& call);
std::string presented_session(const Call& call);

/// The value of Set-Cookie. An empty session clears the cookie.
std::string session_cookie(const Call& call, std::string_view session);

/// What the call's links start with.
std::string base_url(const Call& call, const ServeSettings& settings);

}  // namespace opclock
