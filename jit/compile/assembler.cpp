#include "jit/compile/assembler.hpp"

#include <elf.h>
#include <unistd.h>

#include <csignal>
#include <format>

#include "jit/compile/compiler_failure.hpp"

namespace opclock {
namespace {

bool left_cubin(const ToolRun& run) {
  std::string start(SELFMAG, '\0');
  return pread(run.file.get(), start.data(), start.size(), 0) == SELFMAG && start == ELFMAG;
}

bool complained(const ToolRun& run) {
  return run.printed && (run.printed->contains("fatal") || run.printed->contains("ptxas error"));
}

CompileResult run_ptxas(HeldTool& tool, const Message& command, std::string_view ptx, const EngineSettings& settings,
                        const JobControl& control) {
  std::optional<Ending> ending;
  ToolRun run = tool.run(command, ptx, control, [&](ToolRun& forked) {
    if (left_cubin(forked) || complained(forked)) return true;
    // Running out of time would only happen again.
    if (const Ending ended = forked.child.end(); ended.signal == SIGXCPU) ending = ended;
    return ending.has_value();
  });
  if (control.stop.stop_requested()) return std::unexpected(cancelled());
  if (!run.printed || !(left_cubin(run) || complained(run)))
    return std::unexpected(compiler_failure(settings, ending ? *ending : run.child.end(), !run.printed));
  bury(std::move(run.child));

  Compiled compiled{.log = run.printed->substr(0, max_log_bytes)};
  if (compiled.log.contains("Memory allocation failure")) return std::unexpected(out_of_memory(settings));
  if (!complained(run)) {
    const auto size = static_cast<std::size_t>(checked(lseek(run.file.get(), 0, SEEK_END), "reading a cubin"));
    if (size > max_compiled_bytes) return std::unexpected(output_too_large());
    compiled.output.resize(size);
    checked(pread(run.file.get(), compiled.output.data(), size, 0), "reading a cubin");
  }
  return compiled;
}

}  // namespace

Assembler::Assembler(const EngineSettings& settings, std::string ptxas)
    : settings_(settings), ptxas_(std::move(ptxas)), tool_(settings, {FastPath::held_ptxas, 1, ""}) {}

Message Assembler::command_for(std::string_view arch) const {
  return {ptxas_, std::format("--gpu-name={}", arch), "--output-file", tool_output, tool_input};
}

CompileResult Assembler::assemble(std::string_view arch, std::string_view ptx, const JobControl& control) {
  if (control.stop.stop_requested()) return std::unexpected(cancelled());
  std::string key = std::format("{}:{}", arch, ptx);
  if (auto hit = cache_.find(key)) return std::move(*hit);

  CompileResult result;
  for (int attempt = 1; attempt <= most_attempts; ++attempt) {
    result = run_ptxas(tool_, command_for(arch), ptx, settings_, control);
    if (result || !was_killed(result.error())) break;
  }
  if (!result) return result;
  const std::size_t cost = key.size() + result->output.size() + result->log.size();
  cache_.put(std::move(key), *result, cost);
  return result;
}

}  // namespace opclock
