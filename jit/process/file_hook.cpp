#include "jit/process/file_hook.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>

namespace opclock {
namespace {

/// A plain pointer, since libraries open files before this program's constructors run.
FileView* current_view = nullptr;

}  // namespace

void set_file_view(FileView* view) { current_view = view; }

}  // namespace opclock

// These take the place of libc's for every library in the process.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier): libc's names.

using opclock::current_view;
using File = opclock::FileView::File;

extern "C" FILE* fopen(const char* path, const char* mode) {
  const File file = current_view == nullptr ? File{File::Kind::on_disk} : current_view->open(path);
  if (file.kind == File::Kind::on_disk)
    return reinterpret_cast<decltype(&fopen)>(dlsym(RTLD_NEXT, "fopen"))(path, mode);
  if (file.kind == File::Kind::in_memory) return fmemopen(const_cast<char*>(file.text.data()), file.text.size(), "r");
  errno = ENOENT;
  return nullptr;
}

/// What stat() is in a library that was built for a glibc before 2.33, as NVRTC is.
extern "C" int __xstat(int /*version*/, const char* path, struct stat* status) {
  const File file = current_view == nullptr ? File{File::Kind::on_disk} : current_view->look_up(path);
  if (file.kind == File::Kind::on_disk) return fstatat(AT_FDCWD, path, status, 0);
  if (file.kind == File::Kind::absent) {
    errno = ENOENT;
    return -1;
  }
  *status = {};
  status->st_dev = ~dev_t{0};
  status->st_ino = reinterpret_cast<std::uintptr_t>(file.text.data());
  status->st_mode = S_IFREG | S_IRUSR;
  status->st_size = static_cast<off_t>(file.text.size());
  return 0;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier)
