#include "server/store/reserve.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdint>

#include "jit/process/descriptor.hpp"

namespace opclock {
namespace {

namespace fs = std::filesystem;

/// Twice the usual limit of the write-ahead log, all of which may have to move into the database first.
constexpr std::uintmax_t full_bytes = 32 << 20;
constexpr std::uintmax_t step_bytes = 128 << 10;

std::uintmax_t size_of(const fs::path& file) {
  std::error_code missing;
  const std::uintmax_t size = fs::file_size(file, missing);
  return missing ? 0 : size;
}

}  // namespace

void fill_reserve(const fs::path& file) {
  const std::uintmax_t held = size_of(file);
  if (held >= full_bytes) return;
  std::error_code error;
  const std::uintmax_t wanted = std::min(full_bytes, (held + fs::space(file.parent_path(), error).available) / 2);
  if (error || wanted <= held) return;
  const Descriptor reserve(open(file.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  posix_fallocate(reserve.get(), 0, static_cast<off_t>(wanted));
}

bool draw_on_reserve(const fs::path& file) {
  const std::uintmax_t held = size_of(file);
  const Descriptor reserve(open(file.c_str(), O_WRONLY | O_NOFOLLOW | O_CLOEXEC));
  return held > 0 && ftruncate(reserve.get(), static_cast<off_t>(held - std::min(held, step_bytes))) == 0;
}

}  // namespace opclock
