#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "jit/process/descriptor.hpp"

namespace opclock {

/// A new folder that only this user can enter, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string name = std::filesystem::absolute(std::filesystem::temp_directory_path()) / "opclock-XXXXXX";
    checked(mkdtemp(name.data()) == nullptr ? -1 : 0, "making a temporary folder");
    path_ = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace opclock
