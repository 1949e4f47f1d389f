#pragma once

#include <nlohmann/json.hpp>

namespace opclock {

/// Keeps members in the order written, so that answers read top-down.
using Json = nlohmann::ordered_json;

}  // namespace opclock
