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
  std::string nvdisasm;
  std::vector<std::string> include_dirs;
};

}  // namespace opclock
