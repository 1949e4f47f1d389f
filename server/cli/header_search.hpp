#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "jit/request/files.hpp"

namespace opclock {

/// Where a request's headers lie on this machine.
struct Includes {
  struct File {
    std::string name;
    /// Where it is looked for ahead of the folders.
    std::filesystem::path base;
  };
  std::vector<std::filesystem::path> folders;
  std::vector<File> files;

  [[nodiscard]] bool empty() const { return folders.empty() && files.empty(); }
  Includes& operator+=(const Includes& more);
};

struct FoundHeaders {
  /// By their path under their folder, and without digests.
  SentFiles files;
  /// What must be #included for `Includes::files`, in order. A PTX file needs none.
  std::vector<std::string> included;
  /// All that was read.
  std::vector<std::filesystem::path> paths;
};

/// Reads the files named, and the headers that they and `code` reach, which it looks for as a compiler would. Names
/// that it cannot find are left to the compiler. `code` may be someone else's, and so reaches nothing outside the
/// folders. Throws, with a message for the user.
FoundHeaders find_headers(const Includes& includes, const std::string& code);

}  // namespace opclock
