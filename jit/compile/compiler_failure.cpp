#include "jit/compile/compiler_failure.hpp"

#include <csignal>
#include <format>

#include "jit/compile/compiler_pool.hpp"

namespace opclock {

Error out_of_memory(const EngineSettings& settings) {
  return {"compile_memory", std::format("the compiler needed more than {} MB of memory: look for a runaway template, "
                                        "macro or unrolled loop, or a huge initialised array",
                                        settings.compile_memory_mb)};
}

Error output_too_large() {
  return {"compile_memory",
          std::format("the compiled code and its initialised arrays exceed {} MB", max_compiled_bytes >> 20)};
}

bool was_killed(const Error& error) { return error.code == "compile_killed"; }

Error compiler_failure(const EngineSettings& settings, const Ending& ending, bool timed_out) {
  if (timed_out || ending.signal == SIGPROF || ending.signal == SIGXCPU) {
    return {"compile_timeout", std::format("compiling took more than {:g} s: look for a runaway template, macro, "
                                           "constexpr function or unrolled loop",
                                           settings.compile_timeout_ms / 1000.0)};
  }
  if (ending.signal == SIGKILL)
    return {"compile_killed", "the system kept killing the compiler, as it does when the machine runs out of memory"};
  // A failed allocation may end in any kind of crash, and a growing array asks for twice what it holds.
  if (ending.peak_bytes >> 20 > settings.compile_memory_mb / 3) return out_of_memory(settings);
  return {"compile_crash", std::format("the compiler crashed ({}): the code may be nested too deeply, or an array too "
                                       "large",
                                       ending.describe())};
}

}  // namespace opclock
