#include "jit/compile/compiler_process.hpp"

#include <csignal>
#include <format>
#include <stdexcept>

#include "jit/compile/compiler_child.hpp"

namespace opclock {
namespace {

Error out_of_memory(unsigned limit_mb) {
  return {"compile_memory", std::format("the compiler needed more than {} MB of memory: look for a runaway template, "
                                        "macro or unrolled loop, or a huge initialised array",
                                        limit_mb)};
}

}  // namespace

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
              .nvdisasm = found.at(3),
              .include_dirs = unpack(found.at(4)).value()};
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

CompileResult CompilerProcess::finish(Child copy, std::string source, bool want_ptx, const JobControl& control) const {
  if (control.background) copy.lower_priority();
  auto reply = [&, end = deadline(control)] {
    const std::stop_callback cancel(control.stop, [&] { copy.channel().hang_up(); });
    copy.channel().send({std::move(source), want_ptx ? "ptx" : ""}, end);
    return copy.channel().receive(end);
  }();

  if (reply && reply->size() == 4) {
    bury(std::move(copy));
    return Compiled{std::move(reply->at(1)), std::move(reply->at(2)), std::move(reply->at(3))};
  }
  if (control.stop.stop_requested()) return std::unexpected(cancelled());
  if (!reply) return std::unexpected(failure(copy.end(), reply.error() == Silence::timed_out));
  if (reply->at(0) == "memory") return std::unexpected(out_of_memory(settings_.compile_memory_mb));
  if (reply->at(0) != "too large") throw std::runtime_error("the compiler failed: " + reply->back());
  return std::unexpected(
      Error{"compile_memory",
            std::format("the compiled code and its initialised arrays exceed {} MB", max_compiled_bytes >> 20)});
}

Error CompilerProcess::failure(const Ending& ending, bool timed_out) const {
  if (timed_out || ending.signal == SIGPROF) {
    return {"compile_timeout", std::format("compiling took more than {:g} s: look for a runaway template, macro, "
                                           "constexpr function or unrolled loop",
                                           settings_.compile_timeout_ms / 1000.0)};
  }
  if (ending.signal == SIGKILL) {
    return {"compile_killed", "the system kept killing the compiler, as it does when the machine runs out of memory"};
  }
  // A failed allocation may end in any kind of crash, and a growing array asks for twice what it holds.
  if (ending.peak_bytes >> 20 > settings_.compile_memory_mb / 3) return out_of_memory(settings_.compile_memory_mb);
  return {"compile_crash", std::format("the compiler crashed ({}): the code may be nested too deeply, or an array too "
                                       "large",
                                       ending.describe())};
}

}  // namespace opclock
