#pragma once

#include <cstdint>
#include <expected>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "jit/engine.hpp"
#include "server/store/database.hpp"

namespace opclock {

struct FleetGpu {
  GpuStatus status;
  std::string box;
};

Json describe(const std::vector<FleetGpu>& gpus);

// A run's target says which GPUs may take it, in a form that every box can test against its own. The empty target is
// for a run that is only compiled, which any box may do.

/// With `one_model`, requests that name no GPU all get the same model, so that their figures can be compared. The error
/// is "gpu_unknown" or "gpu_away".
std::expected<std::string, Error> choose_target(const Request& request, const std::vector<FleetGpu>& gpus,
                                                bool one_model);
bool is_served(const std::string& target, const std::vector<FleetGpu>& gpus);

/// For `"gpu": "all"`: a request for each model that is up and runs the request's architecture.
std::vector<Request> for_each_model(const Request& request, const std::vector<FleetGpu>& gpus);
/// A note for each model that for_each_model leaves out.
Json skipped_model_notes(const Request& request, const std::vector<FleetGpu>& gpus);

/// The GPUs of this box, and of the others that share its database. Thread-safe.
class Fleet {
 public:
  Fleet(Database& database, Engine& engine, const std::string& box);

  [[nodiscard]] std::vector<FleetGpu> local() const;
  [[nodiscard]] std::vector<FleetGpu> all() const;

  /// Tells the other boxes about this one, which they count as present for `lease_ms`.
  void announce(std::int64_t lease_ms);

  /// The UUID of the least busy local GPU that is up and fits, which counts as busier until `leave`.
  std::optional<std::string> enter(const std::string& target);
  void leave(const std::string& uuid);

 private:
  Database& database_;
  Engine& engine_;
  const std::string box_;
  const std::string daemon_;
  std::mutex mutex_;
  std::map<std::string, int> load_;
};

}  // namespace opclock
