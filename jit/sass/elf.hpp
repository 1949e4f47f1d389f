#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace opclock {

struct ElfSection {
  std::string_view name;
  /// A view of the cubin; empty for data that takes no room in the file.
  std::string_view bytes;
  std::uint64_t size = 0;
};

/// The sections of a cubin, or nothing if it is malformed. A cubin comes from a process that ran users' code.
std::optional<std::vector<ElfSection>> elf_sections(std::string_view cubin);

/// What a cubin says of one of its kernels.
struct KernelImage {
  std::string_view code;
  /// The size of constant bank 0, which ends with the kernel's parameters.
  std::uint64_t constant_bytes = 0;
  std::uint64_t shared_bytes = 0;
  /// The module's `__device__` data.
  std::uint64_t global_bytes = 0;
};

std::optional<KernelImage> kernel_image(std::string_view cubin, std::string_view kernel);

}  // namespace opclock
