#pragma once

#include <future>
#include <memory>
#include <vector>

#include "jit/compile/compile_job.hpp"
#include "jit/compile/toolkit.hpp"
#include "jit/settings.hpp"
#include "jit/support/job_control.hpp"

namespace opclock {

/// Compiles C++ to PTX in confined child processes, as many at a time as the settings allow cores. Thread-safe.
class CompilerPool {
 public:
  /// `#include` finds `headers` by name, after a job's files and ahead of the operator's folders and the toolkit's.
  /// Throws, with a message for the operator, if the toolkit is incomplete, a folder is missing or a compiler cannot be
  /// confined.
  CompilerPool(const EngineSettings& settings, std::vector<SourceFile> headers);
  ~CompilerPool();

  [[nodiscard]] const Toolkit& toolkit() const;

  /// Host code in the headers of the job's head is left out, at the cost of further passes for the first such job.
  /// The future holds an exception if no compiler process could be started.
  std::future<CompileResult> compile(CompileJob job, const JobControl& control);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace opclock
