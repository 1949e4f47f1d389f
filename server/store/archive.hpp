#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>
#include <vector>

#include "server/store/database.hpp"

// An archive is JSON lines: {"opclock_archive": 2}, a {"revoked": ...}, {"token": ...} or {"run": ...} a line, and
// {"end": true}. A {"harness": ...} holds for the runs after it. A {"files": ...} is a set, ahead of the first run
// that names it, and has each text that no earlier line had. Version 1 lacks only revocations and files.
namespace opclock {

/// Works beside a running daemon. Returns the number of runs. The caller checks `out`.
std::size_t write_archive(Database& database, std::ostream& out);

struct Imported {
  std::size_t added = 0;
  std::size_t known = 0;
  /// Whose tokens were added, and how many that were in use here the archive has revoked.
  std::vector<std::string> token_owners;
  std::size_t revoked_tokens = 0;
};

/// Adds the runs whose ids are new; those that had not ended are queued. Throws, naming the line, at a damaged or
/// cut-off archive. What came before that line may have been added, and reading again is harmless.
Imported read_archive(Database& database, std::istream& in, const std::string& name);

}  // namespace opclock
