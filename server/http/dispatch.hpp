#pragma once

#include <functional>
#include <string>

#include "server/http/routes.hpp"

namespace opclock {

/// Checks who is calling, and only then reads the body and runs the route. Every failure becomes a reply.
Reply dispatch(Service& service, const Route& route, Call call, const std::function<Body()>& read_body);

}  // namespace opclock
