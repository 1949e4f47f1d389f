#include "jit/compile/toolchain.hpp"

#include <charconv>
#include <format>

#include "jit/compile/ptx_inliner.hpp"
#include "jit/compile/unused_ptx.hpp"
#include "jit/source/compiler_log.hpp"
#include "jit/source/diagnostics.hpp"

namespace opclock {
namespace {

/// The error that made some code count as the host's, now that device code turns out to need it.
Error needs_host_code(const Repair& repair, const Snippet& snippet) {
  std::vector<Diagnostic> diagnostics = errors_in_log(repair.cause, snippet.source);
  std::string& message = diagnostics[0].message;
  message.insert(
      std::min(message.find('\n'), message.size()),
      std::format(". The measured code needs {}, so it cannot be left out as host code. If this line is only "
                  "for the host, put it under #ifndef __CUDACC_RTC__, or {}",
                  repair.name.empty() ? "this" : repair.name,
                  repair.kind == Repair::Kind::members ? "give device code a class of its own"
                                                       : "move it to a function of its own"));
  return compile_error(std::move(diagnostics));
}

/// An input as a module of its own, on the same lines, with the `.version` to `.address_size` of `ptx`.
std::string as_module(const PtxInput& input, std::string_view ptx) {
  std::string text = *input.text;
  std::size_t kept_end = 0;
  for (const PtxItem& item : input.items) {
    if (item.kind != PtxItem::Kind::function && item.kind != PtxItem::Kind::data) continue;
    blank_out(text, std::exchange(kept_end, item.end), item.begin);
    for (const PtxStatement& statement : item.body) {
      if (statement.text.starts_with(".loc") && !statement.text.starts_with(".local"))
        blank_out(text, statement.offset, statement.offset + statement.text.size());
    }
  }
  text.resize(kept_end);
  std::string top;
  for (std::size_t count = 0, at = 0; count < 3; ++count) {
    const PtxItem item = ptx_item_at(ptx, at);
    top.append(item.head) += ' ';
    at = item.end;
  }
  return top + text;
}

/// What ptxas finds wrong with the request's PTX as it was written, where it can name the lines.
std::vector<Diagnostic> errors_in_ptx(const Toolchain& tools, const Snippet& snippet, std::string_view ptx) {
  std::vector<Diagnostic> diagnostics;
  for (const PtxInput& input : snippet.ptx) {
    const std::string log =
        tools.assembler.assemble(tools.arch, as_module(input, ptx), tools.control).value_or(Compiled()).log;
    for (const LogEntry& entry : parse_log(log)) {
      constexpr std::string_view mark = ", line ";
      int line = 0;
      if (const std::size_t at = entry.text.find(mark); at != std::string_view::npos)
        std::from_chars(entry.text.begin() + at + mark.size(), entry.text.end(), line);
      if (line > 0 && diagnostics.size() < max_diagnostics)
        diagnostics.emplace_back(input.field, line, 1, std::string(entry.message));
    }
  }
  return diagnostics;
}

}  // namespace

std::expected<std::string, Error> Toolchain::compile(const Snippet& snippet, const SourceText& kernels,
                                                     std::string& log) const {
  auto compiling = compilers.compile({snippet.source.text() + kernels.text(), snippet.options, arch, snippet.head_bytes,
                                      snippet.macros, snippet.files},
                                     control);
  if (!control.background && compiling.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
    assembler.expect_soon(arch);
    disassembler.expect_soon(arch);
  }
  CompileResult result = compiling.get();
  log.clear();
  if (!result) return std::unexpected(result.error());
  auto ptx = snippet.ptx.empty() || result->output.empty() ? std::move(result->output)
                                                           : inline_ptx(result->output, snippet.ptx);
  if (!ptx) return std::unexpected(compile_error({ptx.error()}));
  std::string used = without_unused(*ptx, snippet.source.text());
  if (const Repair* missed = missed_host_code(used, result->log, result->repairs))
    return std::unexpected(needs_host_code(*missed, snippet));
  log = std::move(result->log);
  if (used.empty()) return std::unexpected(compile_error(errors_in_log(log, snippet.source)));
  return used;
}

std::expected<std::string, Error> Toolchain::assemble(const Snippet& snippet, std::string_view ptx) const {
  CompileResult result = assembler.assemble(arch, ptx, control);
  if (!result) return std::unexpected(result.error());
  if (!result->output.empty()) return std::move(result->output);
  std::vector<Diagnostic> diagnostics = errors_in_ptx(*this, snippet, ptx);
  return std::unexpected(compile_error(diagnostics.empty() ? errors_in_log(result->log, snippet.source) : diagnostics));
}

}  // namespace opclock
