#include "jit/compile/toolkit.hpp"

#include <filesystem>
#include <format>
#include <stdexcept>
#include <string_view>

namespace opclock {
namespace {

namespace fs = std::filesystem;

/// The library lies in ROOT/lib64, ROOT/lib/TRIPLE or ROOT/targets/SYSTEM/lib; the nearest match wins.
fs::path find_above(const fs::path& library, std::string_view file, std::string_view package) {
  fs::path root = library.parent_path();
  for (int level = 0; level < 3; ++level) {
    root = root.parent_path();
    if (std::error_code ignored; fs::exists(root / file, ignored)) return root / file;
  }
  throw std::runtime_error(
      std::format("the CUDA toolkit of {} has no {} (conda-forge packs it as {})", library.string(), file, package));
}

}  // namespace

Toolkit toolkit_around(const std::string& nvrtc) {
  const fs::path ptxas = find_above(nvrtc, "bin/ptxas", "cuda-nvcc-tools");
  const fs::path nvdisasm = find_above(nvrtc, "bin/nvdisasm", "cuda-nvdisasm");
  const fs::path include = find_above(nvrtc, "include/cuda_fp16.h", "cuda-cudart-dev").parent_path();
  const fs::path cccl = find_above(nvrtc, "include/cccl", "cuda-cccl");
  return {.nvrtc = nvrtc,
          .ptxas = ptxas,
          .nvdisasm = nvdisasm,
          .include_dirs = {fs::canonical(include), fs::canonical(cccl)}};
}

}  // namespace opclock
