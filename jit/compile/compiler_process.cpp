#include "jit/compile/compiler_process.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/time.h>

#include <algorithm>
#include <cstdlib>
#include <format>
#include <new>
#include <stdexcept>

#include "jit/compile/nvrtc.hpp"
#include "jit/process/fork_loop.hpp"
#include "jit/process/sandbox.hpp"
#include "jit/process/temporary_folder.hpp"

namespace opclock {
namespace {

constexpr std::size_t max_output_bytes = std::size_t{16} << 20;

CompileJob job_from(const Message& message) {
  CompileJob job{.source = message.at(0), .options = unpack(message.at(1)).value(), .arch = message.at(2)};
  job.want_ptx = message.at(3) == "ptx";
  for (std::size_t i = 4; i < message.size(); i += 2) job.headers.push_back({message.at(i), message.at(i + 1)});
  return job;
}

/// Pays NVRTC's lazy start-up once, for all copies of this process.
void warm_up(const Nvrtc& nvrtc) {
  const Compiled compiled = nvrtc.compile({.source = "__global__ void warm(float* p) { p[0] += p[1]; }",
                                           .options = {"--minimal"},
                                           .arch = nvrtc.toolkit().archs.at(0)});
  if (compiled.cubin.empty()) throw std::runtime_error("NVRTC cannot compile a trivial kernel: " + compiled.log);
}

/// Waits for a job's first message. If that is not there yet, this copy is a spare, and has time to take the page
/// faults that are a fifth of a small compile: on the heap, which it is about to write, and on the room that it will
/// grow into.
Message await_job(const Channel& daemon) {
  pollfd channel{.fd = daemon.descriptor(), .events = POLLIN};
  if (poll(&channel, 1, 2) != 0) return daemon.receive().value();
  std::array<char, 16> name{};
  prctl(PR_GET_NAME, name.data());
  prctl(PR_SET_NAME, "opclock-spare");
  void* volatile room = std::malloc(std::size_t{3} << 20);
  std::free(room);
  char* end = static_cast<char*>(sbrk(0));
  char* start = end - mallinfo2().arena;
  start += -reinterpret_cast<std::uintptr_t>(start) % static_cast<std::uintptr_t>(getpagesize());
  madvise(start, static_cast<std::size_t>(end - start), MADV_POPULATE_WRITE);
  auto message = daemon.receive();
  if (!message) _exit(0);
  prctl(PR_SET_NAME, name.data());
  return std::move(*message);
}

/// NVRTC would lift the limit itself for deeply nested code, but a confined process may not.
void deepen_stack() {
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = std::min<rlim_t>(stack.rlim_max, 64 << 20);
  setrlimit(RLIMIT_STACK, &stack);
}

/// Throws what confine() would, without confining this process.
void rehearse(const Sandbox& sandbox) {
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

/// SIGPROF ends the process once it has computed for this long, however busy the machine is.
void limit_processor_time(long ms) {
  const itimerval timer{.it_interval = {}, .it_value = {.tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000}};
  checked(setitimer(ITIMER_PROF, &timer, nullptr), "limiting processor time");
}

Message answer(const Nvrtc& nvrtc, const CompileJob& job) try {
  Compiled compiled = nvrtc.compile(job);
  if (compiled.cubin.size() + compiled.ptx.size() > max_output_bytes) return {"too large"};
  const bool starved =
      compiled.log.contains("catastrophic error: out of memory") || compiled.log.contains("Memory allocation failure");
  if (compiled.cubin.empty() && starved) return {"memory"};
  return {"compiled", std::move(compiled.cubin), std::move(compiled.ptx), std::move(compiled.log)};
} catch (const std::bad_alloc&) {
  return {"memory"};
}

Error out_of_memory(unsigned limit_mb) {
  return {"compile_memory", std::format("the compiler needed more than {} MB of memory: look for a runaway template, "
                                        "macro or unrolled loop, or a huge initialised array",
                                        limit_mb)};
}

}  // namespace

Message to_message(const CompileJob& job) {
  Message message{job.source, pack(job.options), job.arch, job.want_ptx ? "ptx" : ""};
  for (const SourceFile& header : job.headers) message.insert(message.end(), {header.name, header.text});
  return message;
}

void play_compiler(const Channel& daemon) {
  const Message settings = daemon.receive().value();
  const bool confined = settings.at(0) == "confined";
  const Nvrtc nvrtc;
  const Toolkit& toolkit = nvrtc.toolkit();
  // Relative includes and line markers must not depend on, or reveal, where the daemon was started.
  checked(chdir("/"), "changing folder");
  Sandbox sandbox{.calls = SystemCalls::compiler, .readable = toolkit.include_dirs};
  if (confined) rehearse(sandbox);
  daemon.send(
      {"ready", toolkit.version, pack(toolkit.archs), toolkit.nvrtc, toolkit.nvdisasm, pack(toolkit.include_dirs)});
  // A precompiled header is an image of a heap that NVRTC maps at first use. Made by one copy, it is valid in another
  // if that heap gets the same address there, so a job's size must not decide what else is mapped.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  warm_up(nvrtc);
  deepen_stack();
  limit_memory(std::stoull(settings.at(1)) << 20);

  fork_on_request();
  limit_processor_time(std::stol(settings.at(2)));
  // NVRTC needs a temporary file to make or use a precompiled header.
  sandbox.scratch = await_job(daemon).at(0);
  setenv("TMPDIR", sandbox.scratch.c_str(), 1);
  if (confined) confine(sandbox);
  daemon.send(answer(nvrtc, job_from(daemon.receive().value())));
  _exit(0);
}

CompilerProcess::CompilerProcess(const EngineSettings& settings) : settings_(settings) {
  Child child = Child::spawn(compiler_role, {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"});
  child.limit_cores(settings.cores);
  child.channel().send({settings.confine ? "confined" : "", std::to_string(settings.compile_memory_mb),
                        std::to_string(settings.compile_timeout_ms)});
  const Message found = await_ready(child.channel(), "compiler");
  toolkit_ = {.version = found.at(0),
              .archs = unpack(found.at(1)).value(),
              .nvrtc = found.at(2),
              .nvdisasm = found.at(3),
              .include_dirs = unpack(found.at(4)).value()};
  server_.emplace(std::move(child));
  // One run has up to this many compiles under way.
  constexpr unsigned most_spares = 8;
  spares_.emplace(*server_, settings.keep_warm ? std::min(most_spares, usable_cores(settings.cores)) : 0);
}

std::optional<CompileResult> CompilerProcess::compile(const CompileJob& job, const Descriptor* header,
                                                      const JobControl& control) {
  if (header != nullptr) {
    if (auto result = compile_with(*header, job, control)) return result;
  }
  return run(job, memory_file(""), "", control);
}

std::optional<CompileResult> CompilerProcess::compile_with(const Descriptor& header, CompileJob job,
                                                           const JobControl& control) try {
  const TemporaryFolder scratch;
  job.options.insert(job.options.end(), {"--use-pch=" + descriptor_path(STDIN_FILENO), "--pch-messages=false"});
  auto result = run(job, header, scratch.path(), control);
  if (!result) return std::nullopt;
  const bool broke = *result ? (*result)->log.contains("Catastrophic error") : result->error().code == "compile_crash";
  return broke ? std::nullopt : std::move(result);
} catch (const std::system_error&) {
  return std::nullopt;
}

std::optional<Descriptor> CompilerProcess::precompile(CompileJob job, const JobControl& control) {
  const TemporaryFolder scratch;
  const std::string path = scratch.path() / "includes.pch";
  job.source += "struct EndOfPrecompiledHeader;\n";
  job.options.push_back("--create-pch=" + path);
  const auto made = run(job, memory_file(""), scratch.path(), control);
  if (!made || !*made || (*made)->cubin.empty()) return std::nullopt;
  const Descriptor written(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (written.get() < 0) return std::nullopt;
  Descriptor header = memory_file("");
  checked(sendfile(header.get(), written.get(), nullptr, max_message_bytes), "copying a precompiled header");
  seal(header);
  return header;
}

std::optional<CompileResult> CompilerProcess::run(const CompileJob& job, const Descriptor& input,
                                                  const std::string& scratch, const JobControl& control) {
  std::optional<Child> copy = control.background ? server_->fork(input) : spares_->take(input);
  if (!copy) return std::nullopt;
  if (control.background) copy->lower_priority();
  // The limit proper is on processor time. This one allows for waiting behind other processes.
  const Deadline deadline = after_ms(settings_.compile_timeout_ms * (control.background ? 30LL : 5LL));
  const Channel& channel = copy->channel();
  const std::stop_callback cancel(control.stop, [&] { channel.hang_up(); });
  channel.send({scratch}, deadline);
  channel.send(to_message(job), deadline);
  auto reply = channel.receive(deadline);
  if (!control.background) spares_->replenish(input);

  if (reply && reply->size() == 4) {
    bury(std::move(*copy));
    return Compiled{std::move(reply->at(1)), std::move(reply->at(2)), std::move(reply->at(3))};
  }
  if (control.stop.stop_requested()) return std::unexpected(cancelled());
  if (!reply) return std::unexpected(failure(copy->end(), reply.error() == Silence::timed_out));
  if (reply->at(0) == "memory") return std::unexpected(out_of_memory(settings_.compile_memory_mb));
  if (reply->at(0) != "too large") throw std::runtime_error("the compiler failed: " + reply->back());
  return std::unexpected(
      Error{"compile_memory",
            std::format("the compiled code and its initialised arrays exceed {} MB", max_output_bytes >> 20)});
}

Error CompilerProcess::failure(const Ending& ending, bool timed_out) const {
  if (timed_out || ending.signal == SIGPROF) {
    return {"compile_timeout", std::format("compiling took more than {:g} s: look for a runaway template, macro, "
                                           "constexpr function or unrolled loop",
                                           settings_.compile_timeout_ms / 1000.0)};
  }
  // A failed allocation may end in any kind of crash, and a growing array asks for twice what it holds.
  if (ending.peak_bytes >> 20 > settings_.compile_memory_mb / 3) return out_of_memory(settings_.compile_memory_mb);
  return {"compile_crash", std::format("the compiler crashed ({}): the code may be nested too deeply, or an array too "
                                       "large",
                                       ending.describe())};
}

}  // namespace opclock
