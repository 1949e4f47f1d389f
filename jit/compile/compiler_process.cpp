#include "jit/compile/compiler_process.hpp"

#include <stdexcept>

#include "jit/compile/compiler_child.hpp"
#include "jit/compile/compiler_failure.hpp"

namespace opclock {

CompilerProcess::CompilerProcess(const EngineSettings& settings, const std::vector<SourceFile>& headers)
    : settings_(settings) {
  Child child = Child::spawn(compiler_role, {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"});
  child.limit_cores(settings.cores);
  Message files;
  for (const SourceFile& header : headers) files.insert(files.end(), {header.name, header.text});
  child.channel().send({settings.confine ? "confined" : "", std::to_string(settings.compile_memory_mb),
                        std::to_string(settings.compile_timeout_ms), pack(files)});
  const Message found = await_ready(child.channel(), "compiler");
  toolkit_ = {.version = found.at(0),
              .archs = unpack(found.at(1)).value(),
              .nvrtc = found.at(2),
              .ptxas = found.at(3),
              .nvdisasm = found.at(4),
              .include_dirs = unpack(found.at(5)).value()};
  server_.emplace(std::move(child));
}

std::optional<Child> CompilerProcess::order(const Message& message) {
  std::optional<Child> copy = server_->fork(memory_file(""));
  if (copy) copy->channel().send(message, deadline({}));
  return copy;
}

std::optional<Child> CompilerProcess::start(const CompileJob& job) {
  return order({"compile", pack(job.options), job.arch});
}

std::optional<Child> CompilerProcess::hold(const CompileJob& job, std::string_view includes) {
  return order({"hold", pack(job.options), job.arch, std::string(includes)});
}

Deadline CompilerProcess::deadline(const JobControl& control) const {
  return after_ms(settings_.compile_timeout_ms * (control.background ? 30LL : 5LL));
}

CompileResult CompilerProcess::finish(Child copy, std::string source, const JobControl& control) const {
  if (control.background) copy.lower_priority();
  auto reply = [&, end = deadline(control)] {
    const std::stop_callback cancel(control.stop, [&] { copy.channel().hang_up(); });
    copy.channel().send({std::move(source)}, end);
    return copy.channel().receive(end);
  }();

  if (reply && reply->size() == 3) {
    bury(std::move(copy));
    return Compiled{std::move(reply->at(1)), std::move(reply->at(2))};
  }
  if (control.stop.stop_requested()) return std::unexpected(cancelled());
  if (!reply) return std::unexpected(compiler_failure(settings_, copy.end(), reply.error() == Silence::timed_out));
  if (reply->at(0) == "memory") return std::unexpected(out_of_memory(settings_));
  if (reply->at(0) != "too large") throw std::runtime_error("the compiler failed: " + reply->back());
  return std::unexpected(output_too_large());
}

}  // namespace opclock
