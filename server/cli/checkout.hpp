#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "server/cli/header_search.hpp"
#include "server/files/file_set.hpp"

namespace opclock {

/// -I, --include and -D.
struct SourceOptions {
  std::vector<std::string> folders;
  std::vector<std::string> files;
  /// "NAME" or "NAME=VALUE".
  std::vector<std::string> macros;
};

/// An object from a file of requests or a suite, and the headers that the file names for it.
struct FileEntry {
  Json object;
  Includes includes;
};

/// Takes `include` and `include_folders`, which are relative to the file, out of each object and its `request`. An
/// object that has nothing else holds for all the others. Throws, with a message for the user.
std::vector<FileEntry> read_entries(const std::string& path);

/// Gives requests their files, from this machine. Failures are thrown, with a message for the user.
class Checkout {
 public:
  explicit Checkout(SourceOptions options = {}) : options_(std::move(options)) {}

  /// Adds the macros and includes to a request, and leaves the id of all its files in it. One that is malformed stays
  /// so, to be refused with the rest of its kind.
  void complete(Json& request, const Includes& own = {});

  [[nodiscard]] const FileSets& sets() const { return sets_; }
  [[nodiscard]] const std::vector<std::filesystem::path>& paths_read() const { return paths_read_; }

 private:
  struct Found {
    std::string id;
    std::vector<std::string> included;
  };
  const Found& find(const Includes& includes, const std::string& code, const std::string& own_files);

  SourceOptions options_;
  FileSets sets_;
  /// The requests of a call mostly reach the same headers.
  std::map<std::string, Found> found_;
  std::vector<std::filesystem::path> paths_read_;
};

}  // namespace opclock
