#pragma once

#include <expected>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "jit/compile/toolkit.hpp"
#include "jit/settings.hpp"
#include "jit/support/error.hpp"
#include "jit/support/job_control.hpp"

namespace opclock {

struct SourceFile {
  std::string name;
  std::string text;
};

struct CompileJob {
  std::string source;
  /// Files that `#include` finds by name, ahead of the toolkit's headers.
  std::vector<SourceFile> headers;
  /// NVRTC options, already checked. The pool adds the toolkit's include folders, --no-cache and the PCH options.
  std::vector<std::string> options;
  std::string arch;
  bool want_ptx = false;
};

/// What NVRTC made of a job. A compile error leaves `cubin` empty and is described in `log`.
struct Compiled {
  std::string cubin;
  std::string ptx;
  std::string log;
};

/// The error is for a compile that did not end by itself: "compile_timeout", "compile_memory", "compile_crash" or
/// "cancelled".
using CompileResult = std::expected<Compiled, Error>;

/// Compiles in confined child processes, as many at a time as the settings allow cores. Thread-safe.
class CompilerPool {
 public:
  /// Throws, with a message for the operator, if the toolkit is incomplete or a compiler cannot be confined.
  explicit CompilerPool(const EngineSettings& settings);
  ~CompilerPool();

  [[nodiscard]] const Toolkit& toolkit() const;

  /// The future holds an exception if no compiler process could be started.
  std::future<CompileResult> compile(CompileJob job, JobControl control);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace opclock
