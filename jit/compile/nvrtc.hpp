#pragma once

#include <expected>
#include <string>
#include <vector>

#include "jit/compile/compiler_pool.hpp"
#include "jit/compile/toolkit.hpp"

namespace opclock {

/// NVRTC, loaded for the rest of the process's life. Only compiler processes may make one.
class Nvrtc {
 public:
  /// Takes the first complete toolkit among the dynamic loader's choice, $CUDA_HOME, $CUDA_PATH, $CONDA_PREFIX and
  /// /usr/local/cuda. Throws, saying what is missing.
  explicit Nvrtc(std::vector<SourceFile> headers);

  [[nodiscard]] const Toolkit& toolkit() const { return toolkit_; }

  /// Throws std::bad_alloc if NVRTC runs out of memory.
  [[nodiscard]] Compiled compile(const CompileJob& job) const;

 private:
  void describe();

  void* library_ = nullptr;
  Toolkit toolkit_;
  std::vector<SourceFile> headers_;
};

}  // namespace opclock
