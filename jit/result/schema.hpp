#pragma once

#include "jit/support/json.hpp"

namespace opclock {

/// JSON Schemas for Result, Artifacts and every type in them, by their C++ names, as components of an OpenAPI document.
Json result_schemas();

}  // namespace opclock
