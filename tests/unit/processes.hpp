#pragma once

#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "tests/unit/temporary_folder.hpp"

namespace opclock::testing {

inline std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::string text;
  std::getline(file, text, static_cast<char>(-1));
  return text;
}

/// The living children of `parent` whose name starts with `name`.
inline std::vector<pid_t> children(const std::string& name, pid_t parent = getpid()) {
  std::vector<pid_t> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string status = read_file(entry.path() / "status");
    if (status.starts_with("Name:\t" + name) && status.contains("\nPPid:\t" + std::to_string(parent) + "\n") &&
        !status.contains("(zombie)")) {
      found.push_back(std::stoi(entry.path().filename()));
    }
  }
  return found;
}

/// Whether `condition` comes true within a time that only a hang exceeds.
inline bool eventually(const std::function<bool()>& condition) {
  for (int tries = 0; tries < 1500; ++tries) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return false;
}

/// Replaces the file in one step, so that another process never reads half of it.
inline std::string write_file(const std::filesystem::path& path, const std::string& text) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path.string() + ".next") << text;
  std::filesystem::rename(path.string() + ".next", path);
  return path;
}

}  // namespace opclock::testing
