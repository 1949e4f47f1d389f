#include <sqlite3.h>

#include <cerrno>
#include <format>
#include <map>

#include "server/store/connection.hpp"

namespace opclock {
namespace {

// SQLite has one writer at a time, so a transaction needs no row locks.
const SqlWords dialect{
    {"$", "?"},
    {"@NOW", "CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)"},
    {"@EACH", "json_each"},
    {"@GREATEST", "max"},
    {"@FOR_UPDATE", ""},
    {"@SKIP_LOCKED", ""},
    {"@BLOB", "BLOB"},
    {"@BEGIN", "BEGIN IMMEDIATE"},
};

// A commit outlives the process at once, and a power cut once Database::flush has run.
constexpr std::string_view setup = R"(
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = NORMAL;
  PRAGMA wal_autocheckpoint = 4000;
  PRAGMA journal_size_limit = 16777216;
  PRAGMA temp_store = MEMORY;
  PRAGMA foreign_keys = ON;
)";

class Sqlite final : public Connection {
 public:
  explicit Sqlite(const std::filesystem::path& file) : file_(file.string()) {
    sqlite3* handle = nullptr;
    const int status = sqlite3_open_v2(file.c_str(), &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    handle_.reset(handle);
    check(status);
    sqlite3_busy_timeout(handle, 10'000);
    script(setup);
  }

  Rows query(std::string_view sql, const Values& values) override {
    const std::unique_ptr<sqlite3_stmt, Release<sqlite3_reset>> statement(prepared(sql));
    for (int place = 1; const Value& value : values) bind(statement.get(), place++, value);
    Rows rows;
    int status = 0;
    errno = 0;
    while ((status = sqlite3_step(statement.get())) == SQLITE_ROW) {
      Row& row = rows.emplace_back(sqlite3_column_count(statement.get()));
      for (int column = 0; std::string& text : row) {
        if (const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement.get(), column))) {
          text.assign(bytes, sqlite3_column_bytes(statement.get(), column));
        }
        ++column;
      }
    }
    check(status);
    return rows;
  }

  void script(std::string_view sql) override {
    errno = 0;
    check(sqlite3_exec(handle_.get(), translate(sql, dialect).c_str(), nullptr, nullptr, nullptr));
  }

  bool healthy() override { return true; }

 private:
  sqlite3_stmt* prepared(std::string_view sql) {
    auto found = statements_.find(sql);
    if (found == statements_.end()) {
      sqlite3_stmt* statement = nullptr;
      check(sqlite3_prepare_v2(handle_.get(), translate(sql, dialect).c_str(), -1, &statement, nullptr));
      found = statements_.emplace(sql, statement).first;
    }
    return found->second.get();
  }

  void bind(sqlite3_stmt* statement, int place, const Value& value) {
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
      check(sqlite3_bind_int64(statement, place, *number));
    } else if (const auto* text = std::get_if<std::string>(&value)) {
      check(sqlite3_bind_text64(statement, place, text->data(), text->size(), SQLITE_STATIC, SQLITE_UTF8));
    } else {
      const std::string_view bytes = std::get<Blob>(value).bytes;
      // A null pointer would be bound as NULL.
      check(sqlite3_bind_blob64(statement, place, bytes.empty() ? "" : bytes.data(), bytes.size(), SQLITE_STATIC));
    }
  }

  void check(int status) {
    if (status == SQLITE_OK || status == SQLITE_DONE) return;
    // SQLite reports a quota or a file size limit as a plain I/O error.
    const bool no_room =
        (status == SQLITE_IOERR || status == SQLITE_CANTOPEN) && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG);
    if (status == SQLITE_FULL || no_room) {
      throw StoreError(StoreError::Kind::disk_full, std::format("{}: the disk is full", file_));
    }
    throw StoreError(status == SQLITE_BUSY ? StoreError::Kind::unavailable : StoreError::Kind::other,
                     std::format("{}: {}", file_, sqlite3_errmsg(handle_.get())));
  }

  std::string file_;
  std::unique_ptr<sqlite3, Release<sqlite3_close_v2>> handle_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, Release<sqlite3_finalize>>, std::less<>> statements_;
};

}  // namespace

std::unique_ptr<Connection> connect_sqlite(const std::filesystem::path& file) { return std::make_unique<Sqlite>(file); }

}  // namespace opclock
