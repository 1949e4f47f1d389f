// A cubin's .debug_line section.

#include <cstdint>
#include <string_view>

#include "jit/sass/line_table.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view section(reinterpret_cast<const char*>(data), size);
  constexpr std::uint64_t seed_code_bytes = 256;
  opclock::read_line_table(section, seed_code_bytes);
  return 0;
}
