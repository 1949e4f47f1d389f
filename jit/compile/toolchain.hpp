#pragma once

#include <expected>
#include <memory>
#include <string>

#include "jit/compile/assembler.hpp"
#include "jit/compile/compiler_pool.hpp"
#include "jit/sass/disassembler.hpp"
#include "jit/source/snippet.hpp"

namespace opclock {

/// NVRTC, ptxas and nvdisasm, as one run uses them. An error in the code is a "compile_error" in the snippet's terms.
struct Toolchain {
  CompilerPool& compilers;
  Assembler& assembler;
  Disassembler& disassembler;
  std::string arch;
  JobControl control;

  /// The snippet, followed by `kernels`, as PTX with nothing that they do not use. A failure may leave the compiler's
  /// log in `log`.
  std::expected<std::string, Error> compile(const Snippet& snippet, const SourceText& kernels, std::string& log) const;
  [[nodiscard]] std::expected<std::string, Error> assemble(const Snippet& snippet, std::string_view ptx) const;
};

}  // namespace opclock
