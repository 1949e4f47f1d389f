#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "server/files/file_set.hpp"
#include "server/store/database.hpp"
#include "server/store/record.hpp"

// Each text is stored once, however many sets have it, and goes with the last of them. A set goes with the last run
// that names it. One that has been sent since a run last named it is kept for a day, for the run that is to follow.
namespace opclock {

/// A request names files that are not stored, or that come to more than it may have.
struct FilesRefused : std::runtime_error {
  explicit FilesRefused(Error error) : std::runtime_error(error.message), error(std::move(error)) {}
  Error error;
};

/// Returns the paths that came as a digest of something unknown. If there is any, nothing is stored.
std::vector<std::string> store_file_set(Database& database, const FileSet& set);
/// The same, but throws FilesRefused at a missing file.
void store_whole_file_set(Database& database, const FileSet& set);

enum class Texts { skipped, read };
std::optional<FileSet> read_file_set(Database& database, const std::string& id, Texts texts);
std::optional<std::string> read_file(Database& database, const std::string& sha256);

/// Ties runs that have just been inserted to their sets. The caller holds the counter's lock. Throws FilesRefused.
void link_file_sets(Transaction& transaction, std::span<const RunRecord> runs);
/// Deletes a set, and the files that no other has, unless it is still wanted.
void release_file_set(Transaction& transaction, const std::string& id);
/// Releases the sets whose day is over.
void expire_file_sets(Database& database);

}  // namespace opclock
