// A library preloaded into nvdisasm, which spends nearly all its time loading tables. It opens its input once before
// that and once after; at the second opening this turns it into a fork server, whose copies each go on with their own
// input. That order is not documented, so the daemon checks every listing and can do without this library.

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "jit/process/fork_loop.hpp"

namespace {

/// The end of the stream would otherwise wait for the kernel to free the tables.
void finish_listing() {
  std::fflush(nullptr);
  close(STDOUT_FILENO);
  close(STDERR_FILENO);
}

}  // namespace

extern "C" FILE* fopen(const char* path, const char* mode) {
  static int openings = 0;
  if (std::strcmp(path, "/proc/self/fd/0") == 0 && ++openings == 2) {
    opclock::fork_on_request();
    dup2(opclock::channel_descriptor, STDOUT_FILENO);
    dup2(opclock::channel_descriptor, STDERR_FILENO);
    close(opclock::channel_descriptor);
    std::atexit(finish_listing);
  }
  return reinterpret_cast<decltype(&fopen)>(dlsym(RTLD_NEXT, "fopen"))(path, mode);
}
