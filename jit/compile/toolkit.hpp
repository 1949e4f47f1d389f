#pragma once

#include <string>
#include <vector>

namespace opclock {

/// The CUDA toolkit that this machine's NVRTC belongs to. All paths are absolute.
struct Toolkit {
  /// NVRTC's version: "13.0".
  std::string version;
  /// What it compiles for, ascending: "sm_75" to "sm_121".
  std::vector<std::string> archs;
  std::string nvrtc;
  std::string ptxas;
  std::string nvdisasm;
  std::vector<std::string> include_dirs;
};

/// Finds ptxas, nvdisasm and the headers that belong to the NVRTC library at the real path `nvrtc`, and leaves
/// `version` and `archs` empty. Throws, saying what is missing.
Toolkit toolkit_around(const std::string& nvrtc);

}  // namespace opclock
