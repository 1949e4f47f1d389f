#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "server/store/database.hpp"
#include "server/store/record.hpp"

// The queue has two lanes. An author's first few waiting runs go in the foreground, first come first served. The rest
// go in the background, where authors take turns. Each lane has its own runners, so that a batch never fills them all.
namespace opclock {

inline constexpr std::int64_t foreground_runs_per_author = 4;
/// How often a run is started before it is given up.
inline constexpr std::int64_t max_tries = 5;

struct QueueLimits {
  std::int64_t total = INT64_MAX;
  std::int64_t per_author = INT64_MAX;
};

struct QueueFull : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Stores the runs of one call, all or none, and queues those that have not ended. Gives each its seq. Throws
/// QueueFull.
void accept_runs(Database& database, std::span<RunRecord> runs, const QueueLimits& limits);
/// The part of accept_runs that queues.
void queue_runs(Transaction& transaction, std::span<const RunRecord> runs, const QueueLimits& limits);

/// The right to run a run, until its lease runs out.
struct RunClaim {
  std::string id;
  /// Made for this claim alone, so that a box that has lost the run cannot end it.
  std::string ticket;
  std::string batch;
  std::string target;
  std::string request;
  std::int64_t tries = 0;
  std::string notes;
};

/// The targets of the runs that wait, in all or in one batch.
std::vector<std::string> waiting_targets(Database& database, bool background);
std::vector<std::string> targets_of_batch(Database& database, const std::string& batch);

/// Takes the lane's next run that has one of these targets.
std::optional<RunClaim> claim_run(Database& database, bool background, const std::vector<std::string>& targets,
                                  std::int64_t lease_ms);
/// Extends leases, and returns the tickets that still count.
std::set<std::string> renew_claims(Database& database, const std::vector<RunClaim>& claims, std::int64_t lease_ms);
/// Lets other boxes see how far a run has come.
void publish_progress(Database& database, const RunClaim& claim, const std::string& stage, const std::string& partial);
/// False, and nothing is stored, if the claim no longer counts.
bool finish_run(Database& database, const RunClaim& claim, const RunEnding& ending);
/// Puts a run back in the queue or, after max_tries, fails it with `reason`.
void release_run(Database& database, const RunClaim& claim, std::string_view reason);
/// Releases the runs whose lease has run out or, with `all`, every claimed run. Returns how many.
std::size_t release_abandoned(Database& database, bool all);

/// Ends as cancelled those that have not ended, and returns how many that were.
std::size_t cancel_runs(Database& database, const std::vector<std::string>& ids);

struct QueueLength {
  std::int64_t queued = 0;
  std::int64_t running = 0;
};
QueueLength queue_length(Database& database);
std::int64_t unfinished_in_batch(Database& database, const std::string& batch);
/// From 1, for those of the runs that are waiting.
std::map<std::string, std::int64_t> queue_positions(Database& database, const std::vector<std::string>& ids);

}  // namespace opclock
