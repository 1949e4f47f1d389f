#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace opclock {

/// Bytes that are not text. The caller keeps them alive.
struct Blob {
  std::string_view bytes;
};
using Value = std::variant<std::int64_t, std::string, Blob>;
using Values = std::vector<Value>;

/// Every column comes back as text or bytes, and NULL as an empty string.
using Row = std::vector<std::string>;
using Rows = std::vector<Row>;

inline std::int64_t to_integer(const std::string& column) { return column.empty() ? 0 : std::stoll(column); }

inline std::vector<std::string> first_column(Rows rows) {
  std::vector<std::string> column;
  for (Row& row : rows) column.push_back(std::move(row[0]));
  return column;
}

class StoreError : public std::runtime_error {
 public:
  enum class Kind { other, unavailable, disk_full };
  StoreError(Kind kind, const std::string& message) : std::runtime_error(message), kind(kind) {}
  Kind kind;
};

/// One connection to either database, for one thread at a time. Failures throw StoreError.
///
/// Statements are written once, with parameters $1, $2... and these words for where the databases differ:
///   @NOW          the database's clock, in milliseconds since 1970
///   @EACH($1)     a table whose column `value` has the strings of a JSON array
///   @GREATEST     the larger of two
///   @FOR_UPDATE   locks the rows read
///   @SKIP_LOCKED  locks the rows read, and passes over those that another box has locked
///   @BLOB         the type of a column of bytes
///   @BEGIN        starts a transaction that will write
class Connection {
 public:
  virtual ~Connection() = default;

  /// Runs one statement, which stays prepared: values go in `values`, never into `sql`.
  virtual Rows query(std::string_view sql, const Values& values) = 0;
  /// Runs any number of statements that have no parameters.
  virtual void script(std::string_view sql) = 0;
  /// Whether the server is still there, as far as can be told without asking it.
  virtual bool healthy() = 0;
};

/// The deleter of a C library's handle.
template <auto release>
struct Release {
  void operator()(auto* handle) const { release(handle); }
};

using SqlWords = std::vector<std::pair<std::string_view, std::string_view>>;

/// Replaces each of the dialect's words in `sql`.
std::string translate(std::string_view sql, const SqlWords& dialect);

std::unique_ptr<Connection> connect_sqlite(const std::filesystem::path& file);
std::unique_ptr<Connection> connect_postgres(const std::string& url);

/// Passes on the payloads sent to the channel "opclock" until stopped, reconnecting as needed. An empty payload says
/// that some may have been missed.
void listen_to_postgres(const std::string& url, const std::stop_token& stop,
                        const std::function<void(std::string_view)>& heard);

}  // namespace opclock
