#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jit/compile/compiler_pool.hpp"
#include "jit/process/fork_server.hpp"

namespace opclock {

/// The daemon's side of run_compiler_process(). Thread-safe.
class CompilerProcess {
 public:
  /// Throws if the toolkit is incomplete or compiles cannot be confined.
  CompilerProcess(const EngineSettings& settings, const std::vector<SourceFile>& headers);

  [[nodiscard]] const Toolkit& toolkit() const { return toolkit_; }

  /// A copy that waits for a whole source. Nothing if the process has ended.
  std::optional<Child> start(const CompileJob& job);

  /// A copy that compiles `includes` with the job's options, and then serves forks.
  std::optional<Child> hold(const CompileJob& job, std::string_view includes);

  /// Gives a copy the source that it waits for.
  [[nodiscard]] CompileResult finish(Child copy, std::string source, const JobControl& control) const;

  /// When a compile that starts now has had its time. The limit proper is on processor time; this one allows for
  /// waiting behind other processes.
  [[nodiscard]] Deadline deadline(const JobControl& control) const;

 private:
  std::optional<Child> order(const Message& message);

  EngineSettings settings_;
  Toolkit toolkit_;
  std::optional<ForkServer> server_;
};

}  // namespace opclock
