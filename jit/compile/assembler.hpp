#pragma once

#include <string>
#include <string_view>

#include "jit/compile/compiler_pool.hpp"
#include "jit/process/held_tool.hpp"

namespace opclock {

/// Runs ptxas. Thread-safe.
class Assembler {
 public:
  Assembler(const EngineSettings& settings, std::string ptxas);

  /// Says that a call for `arch` ("sm_90") will follow.
  void expect(std::string_view arch) { tool_.expect(command_for(arch)); }
  void expect_soon(std::string_view arch) { tool_.expect_soon(command_for(arch)); }

  /// The output is a cubin.
  CompileResult assemble(std::string_view arch, std::string_view ptx, const JobControl& control);

 private:
  static constexpr std::size_t cache_bytes = std::size_t{16} << 20;

  [[nodiscard]] Message command_for(std::string_view arch) const;

  EngineSettings settings_;
  std::string ptxas_;
  HeldTool tool_;
  LruCache<Compiled> cache_{cache_bytes};
};

}  // namespace opclock
