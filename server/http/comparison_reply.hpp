#pragma once

#include <string>
#include <vector>

#include "server/http/call.hpp"
#include "server/queue/service.hpp"

namespace opclock {

/// Compares these runs, with the call's error budget and in its `format`. Throws Refusal.
Reply comparison_reply(Service& service, const Call& call, const std::vector<std::string>& ids);

}  // namespace opclock
