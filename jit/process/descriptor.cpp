#include "jit/process/descriptor.hpp"

#include <sys/mman.h>

namespace opclock {

void write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) bytes.remove_prefix(checked(write(file, bytes.data(), bytes.size()), "writing a file"));
}

Descriptor memory_file(std::string_view bytes) {
  Descriptor file(checked(memfd_create("opclock", MFD_CLOEXEC), "creating a memory file"));
  write_all(file.get(), bytes);
  return file;
}

}  // namespace opclock
