#pragma once

#include <span>

#include "jit/support/json.hpp"

namespace opclock {

/// Sets whole runs against the first, in the shape that docs/comparing.md describes. `runs` must not be empty.
Json compare_runs(std::span<const Json> runs);

/// A filter for parsing one run. The annotated listing is most of it, and a comparison does not use that.
bool all_but_listings(int depth, Json::parse_event_t event, const Json& parsed);

}  // namespace opclock
