#pragma once

#include <expected>
#include <future>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "jit/compile/toolkit.hpp"
#include "jit/settings.hpp"
#include "jit/support/error.hpp"
#include "jit/support/job_control.hpp"

namespace opclock {

/// The name that diagnostics and line tables give a job's source.
inline constexpr std::string_view source_file_name = "kernel.cu";
inline constexpr std::size_t max_compiled_bytes = std::size_t{16} << 20;
inline constexpr std::size_t max_log_bytes = std::size_t{256} << 10;

struct SourceFile {
  std::string name;
  std::string text;
};

struct CompileJob {
  std::string source;
  /// NVRTC options, already checked. The pool adds the toolkit's include folders and --no-cache.
  std::vector<std::string> options;
  std::string arch;
};

/// What NVRTC or ptxas made: PTX or a cubin. An error in the code leaves `output` empty and is described in `log`.
struct Compiled {
  std::string output;
  std::string log;
};

/// The error is for a compile that did not end by itself: "compile_timeout", "compile_memory", "compile_crash",
/// "compile_killed" (from outside, each time that it was tried) or "cancelled".
using CompileResult = std::expected<Compiled, Error>;

/// Compiles C++ to PTX in confined child processes, as many at a time as the settings allow cores. Thread-safe.
class CompilerPool {
 public:
  /// `#include` finds `headers` by name, ahead of the toolkit's.
  /// Throws, with a message for the operator, if the toolkit is incomplete or a compiler cannot be confined.
  CompilerPool(const EngineSettings& settings, std::vector<SourceFile> headers);
  ~CompilerPool();

  [[nodiscard]] const Toolkit& toolkit() const;

  /// The future holds an exception if no compiler process could be started.
  std::future<CompileResult> compile(CompileJob job, const JobControl& control);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace opclock
