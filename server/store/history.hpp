#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/store/database.hpp"
#include "server/store/record.hpp"

namespace opclock {

/// How much of a run's RunEnding to read. Each includes the ones before.
enum class Detail { summary, result, artifacts };

/// An empty member does not filter.
struct RunFilter {
  std::string author;
  std::string tag;
  std::string status;
  std::string gpu;
  std::string words;
  /// The id of a run whose like are wanted.
  std::string same_as;
  /// Only runs with a lower seq.
  std::int64_t before = INT64_MAX;
  std::int64_t limit = 50;
};

struct RunPage {
  /// Newest first.
  std::vector<std::string> ids;
  /// The `before` of the next page, if there is one.
  std::optional<std::int64_t> next;
};

RunPage list_runs(Database& database, const RunFilter& filter);
std::vector<std::string> runs_of_batch(Database& database, const std::string& batch);

/// In the order asked for; unknown ids are left out.
std::vector<RunRecord> read_runs(Database& database, std::span<const std::string> ids, Detail detail);
std::optional<RunRecord> read_run(Database& database, const std::string& id, Detail detail);

/// The values that occur, sorted; at most 200.
std::vector<std::string> list_authors(Database& database);
std::vector<std::string> list_tags(Database& database);

/// Lets `change` alter the title and tags of a run's request.
void relabel_run(Database& database, const std::string& id, const std::function<void(Json& request)>& change);
void delete_run(Database& database, const std::string& id);

/// Adds runs, which have their seq, to the history but not to the queue.
void insert_runs(Transaction& transaction, std::span<const RunRecord> runs);
/// Writes every run's text for searching anew.
void reindex_runs(Transaction& transaction);
/// Stores the ending of a run that has just been taken off the queue.
void end_run(Transaction& transaction, std::int64_t seq, const RunEnding& ending);

}  // namespace opclock
