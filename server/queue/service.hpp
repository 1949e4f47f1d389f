#pragma once

#include <atomic>

#include "jit/engine.hpp"
#include "server/queue/fleet.hpp"
#include "server/queue/metrics.hpp"
#include "server/queue/runners.hpp"
#include "server/queue/settings.hpp"
#include "server/store/database.hpp"

namespace opclock {

/// The parts of a running daemon, in the order in which they start.
struct Service {
  const ServeSettings settings;
  Database database{settings.store};
  Engine engine{settings.engine};
  Fleet fleet{database, engine, settings.box};
  Metrics metrics{};
  Runners runners{settings, database, engine, fleet, metrics};

  /// While `draining`, no run is accepted. Once `drained`, no call waits.
  enum class Phase { serving, draining, drained };
  std::atomic<Phase> phase = Phase::serving;
  std::atomic<int> waiting_calls = 0;
};

}  // namespace opclock
