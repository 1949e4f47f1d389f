#include "jit/sass/elf.hpp"

#include <elf.h>

#include <algorithm>
#include <string>

namespace opclock {
namespace {

std::optional<std::string_view> slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) return std::nullopt;
  return bytes.substr(offset, size);
}

template <class T>
T read(std::string_view bytes) {
  T value;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

}  // namespace

std::optional<std::vector<ElfSection>> elf_sections(std::string_view cubin) {
  if (cubin.size() < sizeof(Elf64_Ehdr) || !cubin.starts_with(ELFMAG)) return std::nullopt;
  const auto header = read<Elf64_Ehdr>(cubin);
  const auto table = slice(cubin, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  if (!table || header.e_shstrndx >= header.e_shnum) return std::nullopt;
  const auto section = [&](std::size_t index) { return read<Elf64_Shdr>(table->substr(index * sizeof(Elf64_Shdr))); };
  const auto names = slice(cubin, section(header.e_shstrndx).sh_offset, section(header.e_shstrndx).sh_size);
  if (!names) return std::nullopt;

  std::vector<ElfSection> sections;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr entry = section(index);
    if (entry.sh_name >= names->size()) return std::nullopt;
    const std::string_view name = names->substr(entry.sh_name);
    const auto bytes =
        entry.sh_type == SHT_PROGBITS ? slice(cubin, entry.sh_offset, entry.sh_size) : std::string_view();
    if (!bytes) return std::nullopt;
    sections.push_back({name.substr(0, name.find('\0')), *bytes, entry.sh_size});
  }
  return sections;
}

std::optional<KernelImage> kernel_image(std::string_view cubin, std::string_view kernel) {
  const auto sections = elf_sections(cubin);
  if (!sections) return std::nullopt;
  const auto named = [&](const std::string& name) {
    const auto found = std::ranges::find(*sections, name, &ElfSection::name);
    return found == sections->end() ? ElfSection() : *found;
  };
  const std::string suffix(kernel);
  const KernelImage image{named(".text." + suffix).bytes, named(".nv.constant0." + suffix).size,
                          named(".nv.shared." + suffix).size, named(".nv.global").size + named(".nv.global.init").size};
  if (image.code.empty()) return std::nullopt;
  return image;
}

}  // namespace opclock
