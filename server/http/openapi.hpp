#pragma once

#include "jit/support/json.hpp"

namespace opclock {

/// openapi.json, with the schemas of the engine's result added. In that file, a schema that has the name of one of
/// those amends it. One with `"x-members-of": NAME` starts from the members of another, and one with
/// `"x-optional-members-of": NAME` does so without requiring them.
Json openapi_document();

}  // namespace opclock
