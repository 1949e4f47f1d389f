#pragma once

#include <expected>
#include <string>
#include <string_view>

#include "jit/process/held_tool.hpp"
#include "jit/support/error.hpp"

namespace opclock {

/// Runs nvdisasm on raw machine code. Thread-safe.
class Disassembler {
 public:
  Disassembler(const EngineSettings& settings, std::string nvdisasm);

  /// Says that a call for `arch` ("sm_90") will follow, so that an nvdisasm can load its tables meanwhile.
  void expect(std::string_view arch) { tool_.expect(command_for(arch)); }
  void expect_soon(std::string_view arch) { tool_.expect_soon(command_for(arch)); }

  /// nvdisasm's plain listing of `bytes`, whose addresses and branch targets count from the first byte.
  /// Errors: "disassemble_failed", "cancelled".
  std::expected<std::string, Error> disassemble(std::string_view arch, std::string_view bytes,
                                                const JobControl& control);

 private:
  static constexpr std::size_t cache_bytes = std::size_t{8} << 20;

  [[nodiscard]] Message command_for(std::string_view arch) const;

  std::string nvdisasm_;
  HeldTool tool_;
  LruCache<std::string> cache_{cache_bytes};
};

}  // namespace opclock
