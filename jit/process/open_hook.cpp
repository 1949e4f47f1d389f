#include "jit/process/open_hook.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <utility>

namespace opclock {
namespace {

struct Hook {
  std::string path;
  std::function<void()> action;
};

/// A plain pointer, since libraries open files before this program's constructors run.
const Hook* waiting = nullptr;

}  // namespace

void before_opening(std::string path, std::function<void()> action) {
  static Hook hook;
  hook = {std::move(path), std::move(action)};
  waiting = &hook;
}

}  // namespace opclock

/// Takes the place of libc's for every library in the process.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" FILE* fopen(const char* path, const char* mode) {
  using opclock::waiting;
  if (waiting != nullptr && waiting->path == path) std::exchange(waiting, nullptr)->action();
  return reinterpret_cast<decltype(&fopen)>(dlsym(RTLD_NEXT, "fopen"))(path, mode);
}
