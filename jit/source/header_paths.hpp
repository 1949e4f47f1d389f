#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace opclock {

/// The name that diagnostics and line tables give a job's source.
inline constexpr std::string_view source_file_name = "kernel.cu";

// The folders that only the compiler sees. None is on disk.
inline constexpr std::string_view memory_root = "/opclock/";
/// The request's files.
inline constexpr std::string_view files_folder = "/opclock/files/";
/// Stand-ins for the headers of the host's libraries.
inline constexpr std::string_view stand_in_folder = "/opclock/include/";
/// It is not on the include path, so its names are free for the user's files.
inline constexpr std::string_view harness_folder = "/opclock/harness/";
/// What a log calls the toolkit's folders and the operator's.
inline constexpr std::string_view library_folder = "/opclock/library/";

/// Without `.`, `..` and doubled slashes.
inline std::string normal_path(std::string_view path) {
  if (!path.contains("./") && !path.contains("//")) return std::string(path);
  return std::filesystem::path(path).lexically_normal();
}

/// The path in the request's `files`, if the compiler's normal path is one of them.
inline std::optional<std::string> request_file(std::string_view path) {
  if (!path.starts_with(files_folder)) return std::nullopt;
  return std::string(path.substr(files_folder.size()));
}

/// A header's path as an `#include` gives it.
inline std::string_view included_name(std::string_view path) {
  return path.starts_with(memory_root) ? path.substr(path.find('/', memory_root.size()) + 1) : path;
}

}  // namespace opclock
