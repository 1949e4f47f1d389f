#include "jit/compile/toolchain.hpp"

#include "jit/source/diagnostics.hpp"

namespace opclock {
namespace {

std::expected<std::string, Error> output_of(CompileResult result, const Snippet& snippet) {
  if (!result) return std::unexpected(result.error());
  if (result->output.empty()) return std::unexpected(compile_error(errors_in_log(result->log, snippet.source)));
  return std::move(result->output);
}

}  // namespace

std::expected<std::string, Error> Toolchain::compile(const Snippet& snippet, const SourceText& kernels,
                                                     std::string& log) const {
  auto compiling = compilers.compile({snippet.source.text() + kernels.text(), snippet.options, arch}, control);
  if (!control.background && compiling.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    assembler.expect_soon(arch);
    disassembler.expect_soon(arch);
  }
  CompileResult result = compiling.get();
  log = result ? result->log : "";
  return output_of(std::move(result), snippet);
}

std::expected<std::string, Error> Toolchain::assemble(const Snippet& snippet, std::string_view ptx) const {
  return output_of(assembler.assemble(arch, ptx, control), snippet);
}

}  // namespace opclock
