#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "server/store/connection.hpp"
#include "server/store/signals.hpp"

namespace opclock {

/// Where the runs are kept.
struct StoreSettings {
  /// The folder of the SQLite file; made if missing.
  std::filesystem::path data;
  /// A postgresql:// URL, used instead of `data`.
  std::string database;

  [[nodiscard]] std::filesystem::path sqlite_file() const { return data / "opclock.db"; }
  [[nodiscard]] std::filesystem::path reserve_file() const { return data / "opclock.reserve"; }
  [[nodiscard]] std::filesystem::path lock_file() const { return data / "daemon.lock"; }
  /// All that may be kept in `data`.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;
};

/// Makes the folder and the file, if missing, for this user alone.
void create_sqlite_file(const StoreSettings& settings);

struct Transaction {
  Connection& connection;
  /// Raised on every box once the transaction has committed.
  std::set<std::string> topics;

  Rows query(std::string_view sql, const Values& values = {}) { return connection.query(sql, values); }
  /// Adds many rows with few statements. `into` is like "runs (seq, id)".
  void insert(std::string_view into, const std::vector<Values>& rows);
};

/// A pool of connections to SQLite or PostgreSQL. Thread-safe; failures throw StoreError.
class Database {
 public:
  /// Connects, and brings the schema up to date. Throws if the schema is newer than this program.
  explicit Database(const StoreSettings& settings);

  /// Whether other boxes may be using it too.
  [[nodiscard]] bool shared() const { return !settings_.database.empty(); }

  Rows read(std::string_view sql, const Values& values = {});
  /// Runs one statement that writes.
  Rows change(std::string_view sql, const Values& values = {});
  /// Commits if `work` returns, and rolls back if it throws. `work` must not use the Database itself.
  void transact(const std::function<void(Transaction&)>& work);
  /// For the little that has to work on a full disk too, such as deleting. `work` may be tried many times.
  void transact_on_reserve(const std::function<void(Transaction&)>& work);

  /// Makes SQLite's commits so far safe from a power cut, as PostgreSQL's are at once.
  void flush();
  /// Sets room aside for `transact_on_reserve`, as far as the disk has it.
  void keep_reserve();

  Signals& signals() { return signals_; }
  /// From now on, raises the topics of other boxes' transactions too.
  void listen();

 private:
  void with_connection(const std::function<void(Connection&)>& work);
  std::unique_lock<std::mutex> writer_turn();
  void transact_in_turn(const std::function<void(Transaction&)>& work);

  const StoreSettings settings_;
  /// Marks this process's notifications, which it need not hear back.
  const std::string sender_;
  Signals signals_;
  std::mutex writer_;
  std::mutex mutex_;
  std::condition_variable returned_;
  /// A null entry is a connection not made yet.
  std::vector<std::unique_ptr<Connection>> idle_;
  std::jthread listener_;
};

}  // namespace opclock
