#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "jit/compile/compiler_pool.hpp"
#include "jit/process/spare_copies.hpp"

namespace opclock {

inline constexpr std::string_view compiler_role = "nvrtc";

/// The child's side: loads and warms NVRTC, then forks a confined copy for each compile.
void play_compiler(const Channel& daemon);

/// A job as the compiler process receives it.
Message to_message(const CompileJob& job);

/// The daemon's side of play_compiler(). Thread-safe.
class CompilerProcess {
 public:
  /// Throws if the toolkit is incomplete or compiles cannot be confined.
  explicit CompilerProcess(const EngineSettings& settings);

  [[nodiscard]] const Toolkit& toolkit() const { return toolkit_; }

  /// Compiles in a fresh copy of the process, with the precompiled `header` if there is one. Nothing if the process
  /// has ended.
  std::optional<CompileResult> compile(const CompileJob& job, const Descriptor* header, const JobControl& control);

  /// Precompiles a source that holds only `#include` lines, into a sealed file. Nothing if they do not compile.
  std::optional<Descriptor> precompile(CompileJob job, const JobControl& control);

 private:
  /// Nothing if the header, or a full temporary folder, may be why the compile failed.
  std::optional<CompileResult> compile_with(const Descriptor& header, CompileJob job, const JobControl& control);
  std::optional<CompileResult> run(const CompileJob& job, const Descriptor& input, const std::string& scratch,
                                   const JobControl& control);
  [[nodiscard]] Error failure(const Ending& ending, bool timed_out) const;

  EngineSettings settings_;
  Toolkit toolkit_;
  std::optional<ForkServer> server_;
  std::optional<SpareCopies> spares_;
};

}  // namespace opclock
