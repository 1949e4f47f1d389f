#pragma once

#include <expected>
#include <memory>
#include <string>
#include <string_view>

#include "jit/compile/toolkit.hpp"
#include "jit/settings.hpp"
#include "jit/support/error.hpp"
#include "jit/support/job_control.hpp"

namespace opclock {

/// Runs nvdisasm, confined, on raw machine code. Thread-safe.
class Disassembler {
 public:
  Disassembler(const EngineSettings& settings, const Toolkit& toolkit);
  ~Disassembler();

  /// Says that a call for `arch` ("sm_90") will follow, so that an nvdisasm can load its tables meanwhile.
  void expect(std::string_view arch);

  /// nvdisasm's plain listing of `text_bytes`, whose addresses and branch targets count from the first byte.
  /// Errors: "disassemble_failed", "cancelled".
  std::expected<std::string, Error> disassemble(std::string_view arch, std::string_view text_bytes,
                                                const JobControl& control);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace opclock
