#include "server/store/run_queue.hpp"

#include <algorithm>
#include <format>

#include "server/store/history.hpp"
#include "server/store/ids.hpp"

namespace opclock {
namespace {

// The queue's length, and the turn that the background has come to.
constexpr std::string_view select_state = R"(
  SELECT (SELECT count(*) FROM queue),
         coalesce((SELECT max(turn) FROM queue WHERE holder <> '' AND background = 1),
                  (SELECT min(turn) FROM queue WHERE holder = '' AND background = 1)))";

constexpr std::string_view select_author = R"(
  SELECT count(*), sum(1 - background), max(turn) FROM queue WHERE author = $1)";

// IS TRUE keeps the list a filter on the ordered index; as a join it would have the whole queue sorted.
constexpr std::string_view claim_next = R"(
  UPDATE queue SET holder = $1, lease_until = @NOW + $2, tries = tries + 1, stage = 'compiling'
  WHERE id = (SELECT id FROM queue
              WHERE holder = '' AND background = $3 AND (target IN (SELECT value FROM @EACH($4))) IS TRUE
              ORDER BY turn, seq LIMIT 1 @SKIP_LOCKED)
  RETURNING id, batch, target, tries, (SELECT request FROM runs WHERE runs.seq = queue.seq), notes)";

constexpr std::string_view renew_leases = R"(
  UPDATE queue SET lease_until = @NOW + $3
  WHERE id IN (SELECT value FROM @EACH($1)) AND holder IN (SELECT value FROM @EACH($2))
  RETURNING holder)";

constexpr std::string_view select_positions = R"(
  SELECT id, place
  FROM (SELECT id, row_number() OVER (ORDER BY background, turn, seq) AS place FROM queue WHERE holder = '') AS waiting
  WHERE id IN (SELECT value FROM @EACH($1)))";

}  // namespace

void accept_runs(Database& database, std::span<RunRecord> runs, const QueueLimits& limits) {
  database.transact([&](Transaction& transaction) {
    const Rows last = transaction.query(
        "UPDATE counter SET last_seq = @GREATEST(last_seq, @NOW * 1000) + $1 RETURNING last_seq", {std::ssize(runs)});
    for (std::int64_t seq = to_integer(last[0][0]) - std::ssize(runs); RunRecord& run : runs) run.seq = ++seq;
    queue_runs(transaction, runs, limits);
    insert_runs(transaction, runs);
  });
}

void queue_runs(Transaction& transaction, std::span<const RunRecord> runs, const QueueLimits& limits) {
  std::map<std::string, std::vector<const RunRecord*>> by_author;
  std::int64_t added = 0;
  for (const RunRecord& run : runs) {
    if (run.ended()) continue;
    by_author[run.author].push_back(&run);
    ++added;
  }
  if (added == 0) return;

  const Row state = transaction.query(select_state)[0];
  if (to_integer(state[0]) + added > limits.total) {
    throw QueueFull(std::format("the queue holds {} runs and has no room for {} more: its limit is {}", state[0], added,
                                limits.total));
  }
  std::vector<Values> rows;
  for (const auto& [author, own] : by_author) {
    const Row held = transaction.query(select_author, {author})[0];
    if (to_integer(held[0]) + std::ssize(own) > limits.per_author) {
      throw QueueFull(std::format("{} has {} runs in the queue and no room for {} more: the limit for one author is {}",
                                  author, held[0], own.size(), limits.per_author));
    }
    const std::int64_t background = to_integer(held[1]) + added > foreground_runs_per_author ? 1 : 0;
    std::int64_t turn = std::max(to_integer(state[1]), to_integer(held[2]));
    for (const RunRecord* run : own) {
      rows.push_back(
          {run->id, run->seq, run->batch, author, run->target, background, background ? ++turn : 0, run->notes});
    }
  }
  transaction.insert("queue (id, seq, batch, author, target, background, turn, notes)", rows);
  transaction.topics.insert(topic_work);
}

std::vector<std::string> waiting_targets(Database& database, bool background) {
  return first_column(
      database.read("SELECT DISTINCT target FROM queue WHERE holder = '' AND background = $1", {background ? 1 : 0}));
}

std::vector<std::string> targets_of_batch(Database& database, const std::string& batch) {
  return first_column(database.read("SELECT DISTINCT target FROM queue WHERE batch = $1", {batch}));
}

std::optional<RunClaim> claim_run(Database& database, bool background, const std::vector<std::string>& targets,
                                  std::int64_t lease_ms) {
  const std::string ticket = random_id();
  const Rows rows = database.change(claim_next, {ticket, lease_ms, background ? 1 : 0, json_text(targets)});
  if (rows.empty()) return std::nullopt;
  const Row& row = rows[0];
  return RunClaim{row[0], ticket, row[1], row[2], row[4], to_integer(row[3]), row[5]};
}

std::set<std::string> renew_claims(Database& database, const std::vector<RunClaim>& claims, std::int64_t lease_ms) {
  Json ids = Json::array();
  Json tickets = Json::array();
  for (const RunClaim& claim : claims) {
    ids.push_back(claim.id);
    tickets.push_back(claim.ticket);
  }
  const auto held = first_column(database.change(renew_leases, {json_text(ids), json_text(tickets), lease_ms}));
  return {held.begin(), held.end()};
}

void publish_progress(Database& database, const RunClaim& claim, const std::string& stage, const std::string& partial) {
  database.transact([&](Transaction& transaction) {
    transaction.query("UPDATE queue SET stage = $3, partial = $4 WHERE id = $1 AND holder = $2",
                      {claim.id, claim.ticket, stage, partial});
    transaction.topics.insert(claim.batch);
  });
}

bool finish_run(Database& database, const RunClaim& claim, const RunEnding& ending) {
  bool held = false;
  database.transact([&](Transaction& transaction) {
    const Rows rows =
        transaction.query("DELETE FROM queue WHERE id = $1 AND holder = $2 RETURNING seq", {claim.id, claim.ticket});
    held = !rows.empty();
    if (!held) return;
    end_run(transaction, to_integer(rows[0][0]), ending);
    transaction.topics.insert(claim.batch);
  });
  return held;
}

void release_run(Database& database, const RunClaim& claim, std::string_view reason) {
  if (claim.tries >= max_tries) {
    const std::string message = std::format("Given up after {} tries. The last time: {}", claim.tries, reason);
    finish_run(database, claim, make_ending("failed", error_result("too_many_tries", message), nullptr));
    return;
  }
  database.transact([&](Transaction& transaction) {
    transaction.query("UPDATE queue SET holder = '', stage = '', partial = '' WHERE id = $1 AND holder = $2",
                      {claim.id, claim.ticket});
    transaction.topics = {topic_work, claim.batch};
  });
}

std::size_t release_abandoned(Database& database, bool all) {
  const Rows rows =
      database.read("SELECT id, holder, batch, tries FROM queue WHERE holder <> '' AND (lease_until < @NOW OR $1 = 1)",
                    {all ? 1 : 0});
  for (const Row& row : rows) {
    release_run(database, {.id = row[0], .ticket = row[1], .batch = row[2], .tries = to_integer(row[3])},
                "the daemon that was running it died or was cut off.");
  }
  return rows.size();
}

std::size_t cancel_runs(Database& database, const std::vector<std::string>& ids) {
  const RunEnding ending = make_ending("cancelled", error_result("cancelled", "The run was cancelled."), nullptr);
  Rows rows;
  database.transact_on_reserve([&](Transaction& transaction) {
    rows = transaction.query("DELETE FROM queue WHERE id IN (SELECT value FROM @EACH($1)) RETURNING seq, batch",
                             {json_text(ids)});
    for (const Row& row : rows) {
      end_run(transaction, to_integer(row[0]), ending);
      transaction.topics.insert({topic_cancel, row[1]});
    }
  });
  return rows.size();
}

QueueLength queue_length(Database& database) {
  const Row row = database.read(
      "SELECT (SELECT count(*) FROM queue WHERE holder = ''), (SELECT count(*) FROM queue WHERE holder <> '')")[0];
  return {to_integer(row[0]), to_integer(row[1])};
}

std::int64_t unfinished_in_batch(Database& database, const std::string& batch) {
  return to_integer(database.read("SELECT count(*) FROM queue WHERE batch = $1", {batch})[0][0]);
}

std::map<std::string, std::int64_t> queue_positions(Database& database, const std::vector<std::string>& ids) {
  std::map<std::string, std::int64_t> positions;
  if (ids.empty()) return positions;
  for (const Row& row : database.read(select_positions, {json_text(ids)})) positions[row[0]] = to_integer(row[1]);
  return positions;
}

}  // namespace opclock
