#include "server/store/database.hpp"

#include <format>
#include <fstream>
#include <span>

#include "server/store/ids.hpp"
#include "server/store/reserve.hpp"
#include "server/store/schema.hpp"

namespace opclock {
namespace {

constexpr std::size_t pool_size = 6;
constexpr std::size_t rows_per_insert = 25;

}  // namespace

std::vector<std::filesystem::path> StoreSettings::files() const {
  const std::string file = sqlite_file();
  return {file, file + "-wal", file + "-shm", file + "-journal", reserve_file(), lock_file()};
}

void create_sqlite_file(const StoreSettings& settings) {
  namespace fs = std::filesystem;
  const fs::path file = fs::absolute(settings.sqlite_file());
  if (fs::exists(file)) return;
  if (fs::create_directories(file.parent_path())) fs::permissions(file.parent_path(), fs::perms::owner_all);
  if (!std::ofstream(file, std::ios::app)) throw std::runtime_error(std::format("cannot create {}", file.string()));
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
}

std::string translate(std::string_view sql, const SqlWords& dialect) {
  std::string text(sql);
  for (const auto& [word, meaning] : dialect) {
    for (std::size_t at = 0; (at = text.find(word, at)) != std::string::npos; at += meaning.size()) {
      text.replace(at, word.size(), meaning);
    }
  }
  return text;
}

void Transaction::insert(std::string_view into, const std::vector<Values>& rows) {
  for (std::span rest(rows); !rest.empty();) {
    // Two sizes only, as each is a statement that stays prepared.
    const std::size_t count = rest.size() >= rows_per_insert ? rows_per_insert : 1;
    std::string sql = std::format("INSERT INTO {} VALUES ", into);
    Values values;
    for (const Values& row : rest.first(count)) {
      const char* before = values.empty() ? "($" : "), ($";
      for (const Value& value : row) {
        values.push_back(value);
        sql += std::exchange(before, ", $") + std::to_string(values.size());
      }
    }
    query(sql + ")", values);
    rest = rest.subspan(count);
  }
}

Database::Database(const StoreSettings& settings) : settings_(settings), sender_(random_id()), idle_(pool_size) {
  if (!shared()) create_sqlite_file(settings_);
  migrate(*this, schema_steps());
}

void Database::with_connection(const std::function<void(Connection&)>& work) {
  std::unique_lock lock(mutex_);
  if (!returned_.wait_for(lock, std::chrono::seconds(30), [&] { return !idle_.empty(); })) {
    throw StoreError(StoreError::Kind::unavailable, "the database is not answering");
  }
  std::unique_ptr<Connection> connection = std::move(idle_.back());
  idle_.pop_back();
  lock.unlock();

  const auto give_back = [&](Database*) {
    const std::scoped_lock again(mutex_);
    idle_.push_back(std::move(connection));
    returned_.notify_one();
  };
  const std::unique_ptr<Database, decltype(give_back)> at_exit(this, give_back);
  if (!connection || !connection->healthy()) {
    connection = shared() ? connect_postgres(settings_.database) : connect_sqlite(settings_.sqlite_file());
  }
  work(*connection);
}

// SQLite's own lock would make the second writer sleep and poll.
std::unique_lock<std::mutex> Database::writer_turn() {
  return shared() ? std::unique_lock<std::mutex>() : std::unique_lock(writer_);
}

Rows Database::read(std::string_view sql, const Values& values) {
  Rows rows;
  with_connection([&](Connection& connection) { rows = connection.query(sql, values); });
  return rows;
}

Rows Database::change(std::string_view sql, const Values& values) {
  const auto turn = writer_turn();
  return read(sql, values);
}

void Database::transact(const std::function<void(Transaction&)>& work) {
  const auto turn = writer_turn();
  transact_in_turn(work);
}

void Database::transact_on_reserve(const std::function<void(Transaction&)>& work) {
  // The turn is held throughout, or other writes would take the room that is freed.
  const auto turn = writer_turn();
  for (;;) {
    try {
      return transact_in_turn(work);
    } catch (const StoreError& error) {
      if (error.kind != StoreError::Kind::disk_full || shared() || !draw_on_reserve(settings_.reserve_file())) throw;
    }
    flush();
  }
}

void Database::transact_in_turn(const std::function<void(Transaction&)>& work) {
  with_connection([&](Connection& connection) {
    Transaction transaction{connection};
    transaction.query("@BEGIN");
    try {
      work(transaction);
      if (shared()) {
        for (const auto& topic : transaction.topics)
          transaction.query("SELECT pg_notify('opclock', $1)", {sender_ + topic});
      }
      transaction.query("COMMIT");
    } catch (...) {
      try {
        connection.script("ROLLBACK");
      } catch (const StoreError&) {  // NOLINT(bugprone-empty-catch): a full disk or a lost server has rolled it back.
      }
      throw;
    }
    for (const auto& topic : transaction.topics) signals_.raise(topic);
  });
}

void Database::flush() {
  try {
    if (!shared()) read("PRAGMA wal_checkpoint(PASSIVE)");
  } catch (const StoreError& error) {
    // The log is synced before it is copied to the database, so the commits are safe all the same.
    if (error.kind != StoreError::Kind::disk_full) throw;
  }
}

void Database::keep_reserve() {
  const auto turn = writer_turn();
  if (!shared()) fill_reserve(settings_.reserve_file());
}

void Database::listen() {
  if (!shared()) return;
  listener_ = std::jthread([this](const std::stop_token& stop) {
    listen_to_postgres(settings_.database, stop, [this](std::string_view payload) {
      if (!payload.starts_with(sender_)) signals_.raise(payload.substr(std::min(payload.size(), sender_.size())));
    });
  });
}

}  // namespace opclock
