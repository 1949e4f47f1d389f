#pragma once

#include <string>
#include <vector>

#include "jit/compile/compile_job.hpp"
#include "jit/compile/toolkit.hpp"

namespace opclock {

/// NVRTC, loaded for the rest of the process's life. Only compiler processes may make one.
class Nvrtc {
 public:
  /// Takes the first complete toolkit among the dynamic loader's choice, $CUDA_HOME, $CUDA_PATH, $CONDA_PREFIX and
  /// /usr/local/cuda. Throws, saying what is missing.
  Nvrtc();

  [[nodiscard]] const Toolkit& toolkit() const { return toolkit_; }

  /// Throws std::bad_alloc if NVRTC runs out of memory.
  [[nodiscard]] Compiled compile(const std::string& source, std::vector<std::string> options,
                                 const std::string& arch) const;

 private:
  void describe();

  void* library_ = nullptr;
  Toolkit toolkit_;
};

}  // namespace opclock
