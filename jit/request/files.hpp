#pragma once

#include <cstddef>
#include <expected>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "jit/support/error.hpp"
#include "jit/support/json.hpp"

namespace opclock {

/// What the `files` of one request may hold.
inline constexpr std::size_t max_files = 5000;
inline constexpr std::size_t max_files_bytes = std::size_t{64} << 20U;

/// A file as it was sent: its clean text, or else the digest of one that a daemon has stored.
struct SentFile {
  std::shared_ptr<const std::string> text;
  std::string sha256;
};
using SentFiles = std::map<std::string, SentFile>;

/// Checks the object `files`, and cleans its paths and texts. The error's code is "too_large" or "bad_request".
std::expected<SentFiles, Error> parse_files(const Json& files);

/// The refusal for so many files of so many bytes, if they are past a limit.
std::expected<void, Error> check_files_size(std::size_t count, std::size_t bytes);

/// Without a leading byte-order mark, and with LF at the end of each line. All else is as a compiler would read it.
std::string clean_file_text(std::string_view text);

/// Whether `text` is a SHA-256 in lower-case hexadecimal.
bool is_digest(std::string_view text);

}  // namespace opclock
