#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "jit/engine.hpp"
#include "server/queue/file_cache.hpp"
#include "server/queue/fleet.hpp"
#include "server/queue/metrics.hpp"
#include "server/queue/settings.hpp"
#include "server/store/run_queue.hpp"

namespace opclock {

/// The threads that take runs from the queue through the engine, and the one that keeps their leases.
class Runners {
 public:
  Runners(const ServeSettings& settings, Database& database, Engine& engine, Fleet& fleet, Metrics& metrics);
  ~Runners();

  /// Takes no more runs, and waits for those under way. Any that outlast `patience` go back to the queue.
  void drain(std::chrono::seconds patience);

  /// Brings a run's stage and partial result up to date, if this box is running it.
  void add_progress(RunRecord& run);

  /// Whether runs are held up because the database cannot grow.
  [[nodiscard]] bool disk_full() const;

 private:
  /// One of a lane's idle runners at a time looks for work, holding `mutex`.
  struct Lane {
    Lane(Database& database, bool background) : background(background), news(database.signals(), topic_work) {}
    const bool background;
    std::mutex mutex;
    Signals::Watch news;
    /// Those of the waiting runs that this box can serve.
    std::vector<std::string> targets;
  };

  struct Held {
    RunClaim claim;
    std::stop_source stop;
    std::string stage = "compiling";
    std::string partial;
    bool published = true;
  };

  std::optional<RunClaim> next_claim(Lane& lane);
  void run(const RunClaim& claim, bool background);
  Outcome run_in_engine(const RunClaim& claim, const JobControl& job);
  std::expected<Request, Error> request_of(const RunClaim& claim);
  void keep_house(const std::stop_token& stop);
  void renew_leases();
  /// False if the database was away or full, so that another try may work. Failures are logged once in a while.
  bool attempt(const std::function<void()>& work);

  Database& database_;
  Engine& engine_;
  Fleet& fleet_;
  Metrics& metrics_;
  const std::int64_t lease_ms_;
  FileCache files_{database_};
  Lane foreground_;
  Lane background_;
  std::atomic<bool> draining_ = false;
  std::atomic<bool> worked_ = false;
  std::atomic<std::chrono::steady_clock::time_point> disk_full_until_;
  std::atomic<std::chrono::steady_clock::time_point> quiet_until_;
  std::mutex mutex_;
  std::condition_variable released_;
  /// By ticket.
  std::map<std::string, Held> held_;
  std::vector<std::jthread> threads_;
  std::jthread housekeeper_;
};

}  // namespace opclock
