#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace opclock {

/// Passes on a system call's result, or throws std::system_error that says what was being tried.
template <class Result>
Result checked(Result result, const char* attempt) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), attempt);
  return result;
}

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

void write_all(int file, std::string_view bytes);

/// A file in memory, which has no name that another process could open and vanishes with its last descriptor.
Descriptor memory_file(std::string_view bytes);

/// The name under which a process opens its own descriptor again.
inline std::string descriptor_path(int number) { return "/proc/self/fd/" + std::to_string(number); }

}  // namespace opclock
