#pragma once

#include <cstddef>
#include <iosfwd>

#include "server/store/database.hpp"

// An archive is JSON lines: {"opclock_archive": 1}, a {"token": ...} or {"run": ...} a line, and {"end": true}.
// A {"harness": ...} holds for the runs after it.
namespace opclock {

/// Works beside a running daemon. Returns the number of runs.
std::size_t write_archive(Database& database, std::ostream& out);

struct Imported {
  std::size_t added = 0;
  std::size_t known = 0;
};

/// Adds the runs whose ids are new; those that had not ended are queued. Throws, naming the line, at a damaged or
/// cut-off archive. What came before that line may have been added, and reading again is harmless.
Imported read_archive(Database& database, std::istream& in);

}  // namespace opclock
