// Whatever is read from a cubin lies within it.

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "jit/sass/elf.hpp"

using namespace opclock;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view cubin(reinterpret_cast<const char*>(data), size);
  const auto check = [&](std::string_view part) {
    if (!part.empty() && (part.begin() < cubin.begin() || part.end() > cubin.end())) std::abort();
  };
  for (const ElfSection& section : elf_sections(cubin).value_or(std::vector<ElfSection>{})) {
    check(section.name);
    check(section.bytes);
  }
  if (const auto image = kernel_image(cubin, "k")) check(image->code);
  return 0;
}
