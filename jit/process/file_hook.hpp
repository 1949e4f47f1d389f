#pragma once

#include <cstdint>
#include <string_view>

namespace opclock {

/// What the libraries of a single-threaded process find when they stat() or fopen() a path.
class FileView {
 public:
  struct File {
    enum class Kind : std::uint8_t { absent, on_disk, in_memory };
    Kind kind = Kind::absent;
    /// It must last as long as the process. Its address tells one file from another.
    std::string_view text;
  };

  virtual ~FileView() = default;
  virtual File look_up(std::string_view path) = 0;
  virtual File open(std::string_view path) = 0;
};

/// Puts `view` between this process and its files. Null takes it away.
void set_file_view(FileView* view);

}  // namespace opclock
