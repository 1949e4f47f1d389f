#include "jit/process/descriptor.hpp"

#include <fcntl.h>
#include <sys/mman.h>

namespace opclock {

void write_all(int file, std::string_view bytes) {
  while (!bytes.empty()) bytes.remove_prefix(checked(write(file, bytes.data(), bytes.size()), "writing a file"));
}

Descriptor memory_file(std::string_view bytes) {
  Descriptor file(checked(memfd_create("opclock", MFD_CLOEXEC | MFD_ALLOW_SEALING), "creating a memory file"));
  write_all(file.get(), bytes);
  return file;
}

void seal(const Descriptor& file) {
  checked(fcntl(file.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK), "sealing a memory file");
}

}  // namespace opclock
