#include "jit/compile/compiler_child.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>

#include <algorithm>
#include <cstdlib>
#include <format>
#include <new>
#include <stdexcept>

#include "jit/compile/nvrtc.hpp"
#include "jit/process/child.hpp"
#include "jit/process/fork_loop.hpp"
#include "jit/process/open_hook.hpp"
#include "jit/process/prefault.hpp"
#include "jit/process/sandbox.hpp"

namespace opclock {
namespace {

struct Limits {
  bool confined;
  long processor_ms;
};

/// Pays NVRTC's lazy start-up once, for all copies of this process.
void warm_up(const Nvrtc& nvrtc) {
  const Compiled compiled = nvrtc.compile({.source = "__global__ void warm(float* p) { p[0] += p[1]; }",
                                           .options = {"--minimal", "-lineinfo"},
                                           .arch = nvrtc.toolkit().archs.at(0)});
  if (compiled.output.empty()) throw std::runtime_error("NVRTC cannot compile a trivial kernel: " + compiled.log);
}

void name_process(const char* name) { prctl(PR_SET_NAME, name); }

/// NVRTC would lift the limit itself for deeply nested code, but a confined process may not.
void deepen_stack() {
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = std::min<rlim_t>(stack.rlim_max, 64 << 20);
  setrlimit(RLIMIT_STACK, &stack);
}

/// Throws what confine() would, without confining this process.
void check_confinement(const Sandbox& sandbox) {
  auto [ours, theirs] = Channel::open();
  const pid_t pid = checked(fork(), "forking a compiler");
  if (pid == 0) {
    const Channel parent(std::move(theirs));
    try {
      confine(sandbox);
      parent.send({"ready"});
    } catch (const std::exception& error) {
      parent.send({"failed", error.what()});
    }
    _exit(0);
  }
  theirs = Descriptor();
  const Child copy(pid, std::move(ours));
  await_ready(copy.channel(), "confined compiler");
}

/// SIGPROF ends the process once it has computed for this long, however busy the machine is. 0 lifts the limit.
void limit_processor_time(long ms) {
  const itimerval timer{.it_interval = {}, .it_value = {.tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000}};
  checked(setitimer(ITIMER_PROF, &timer, nullptr), "limiting processor time");
}

/// Gives up all that a compile does not need, and takes the user's code. A copy whose code is not there yet is a
/// spare, and has time to prepare.
std::string receive_code(const Channel& daemon, const Limits& limits) {
  limit_processor_time(limits.processor_ms);
  name_process("opclock-nvrtc");
  if (limits.confined) filter_system_calls(SystemCalls::compiler);
  if (!daemon.has_news(after_ms(2))) prefault();
  auto message = daemon.receive();
  if (!message) _exit(0);
  return std::move(message->at(0));
}

/// Returns only in the copies.
void serve_forks(const Channel& daemon) {
  limit_processor_time(0);
  name_process("opclock-headers");
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  daemon.send({"ready", std::to_string(usage.ru_maxrss << 10)});
  fork_on_request();
}

Message answer(const Nvrtc& nvrtc, const CompileJob& job) try {
  Compiled compiled = nvrtc.compile(job);
  if (compiled.output.size() > max_compiled_bytes) return {"too large"};
  const bool starved =
      compiled.log.contains("catastrophic error: out of memory") || compiled.log.contains("Memory allocation failure");
  if (compiled.output.empty() && starved) return {"memory"};
  return {"compiled", std::move(compiled.output), std::move(compiled.log)};
} catch (const std::bad_alloc&) {
  return {"memory"};
}

std::vector<SourceFile> headers_from(const Message& message) {
  std::vector<SourceFile> headers;
  for (std::size_t at = 0; at < message.size(); at += 2) headers.push_back({message.at(at), message.at(at + 1)});
  return headers;
}

}  // namespace

void run_compiler_process(const Channel& daemon) {
  const Message settings = daemon.receive().value();
  const Limits limits{.confined = settings.at(0) == "confined", .processor_ms = std::stol(settings.at(2))};
  const Nvrtc nvrtc(headers_from(unpack(settings.at(3)).value()));
  const Toolkit& toolkit = nvrtc.toolkit();
  // Relative includes and line markers must not depend on, or reveal, where the daemon was started.
  checked(chdir("/"), "changing folder");
  const Sandbox sandbox{.calls = SystemCalls::forking_compiler, .readable = toolkit.include_dirs};
  if (limits.confined) check_confinement(sandbox);
  daemon.send({"ready", toolkit.version, pack(toolkit.archs), toolkit.nvrtc, toolkit.ptxas, toolkit.nvdisasm,
               pack(toolkit.include_dirs)});
  keep_memory_in_heap();
  warm_up(nvrtc);
  deepen_stack();
  limit_memory(std::stoull(settings.at(1)) << 20);

  fork_on_request();
  if (limits.confined) confine(sandbox);
  const Message order = daemon.receive().value();
  CompileJob job{.options = unpack(order.at(1)).value(), .arch = order.at(2)};
  if (order.at(0) == "hold") {
    limit_processor_time(limits.processor_ms);
    // That NVRTC opens this with fopen() is not documented. If it does not, the daemon gets no "ready" and does
    // without.
    const std::string rest = descriptor_path(STDIN_FILENO);
    job.source = std::format("{}#include \"{}\"\n", order.at(3), rest);
    before_opening(rest, [&] {
      serve_forks(daemon);
      write_all(STDIN_FILENO, receive_code(daemon, limits));
    });
  } else {
    job.source = receive_code(daemon, limits);
  }
  daemon.send(answer(nvrtc, job));
  _exit(0);
}

}  // namespace opclock
