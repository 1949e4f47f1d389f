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

/// From the bearer header or the cookie; empty if there is none.
std::string presented_token(const Call& call);

/// The value of Set-Cookie. An empty token signs out.
std::string session_cookie(const Call& call, std::string_view token);

/// What the call's links start with.
std::string base_url(const Call& call, const ServeSettings& settings);

}  // namespace opclock
