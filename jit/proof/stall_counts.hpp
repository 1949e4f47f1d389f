#pragma once

#include <optional>

#include "jit/proof/timed_loop.hpp"

namespace opclock {

/// The cycles that one warp takes for a trip, where the stall counts decide that: no branch, and no work that signals
/// a scoreboard.
std::optional<unsigned> static_trip_cycles(const TimedLoop& loop);

/// In a pinned loop of two or more steps, the mean cycles from a result being ready to the next evaluation starting.
/// Links have a fixed latency and a fence keeps work out from among them, so their stall counts give this.
double link_cycles(const TimedLoop& loop);

/// The harness's share of the issue slots that every trip takes. A taken branch counts as three.
double harness_share(const TimedLoop& loop);

}  // namespace opclock
