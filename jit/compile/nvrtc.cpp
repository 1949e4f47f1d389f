#include "jit/compile/nvrtc.hpp"

#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <cstdlib>
#include <format>
#include <memory>
#include <new>
#include <stdexcept>

#include "jit/process/sandbox.hpp"
#include "jit/source/header_paths.hpp"

/// A function of `library_`, with the type that nvrtc.h gives it.
#define NVRTC(name) reinterpret_cast<decltype(&nvrtc##name)>(dlsym(library_, "nvrtc" #name))

namespace opclock {
namespace {

std::vector<std::string> library_candidates() {
  const std::string name = "libnvrtc.so.13";
  std::vector<std::string> candidates{name};
  const auto add = [&](const char* root) {
    if (root == nullptr) return;
    for (const char* folder : {"lib64", "lib"}) candidates.push_back(std::format("{}/{}/{}", root, folder, name));
  };
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) add(std::getenv(variable));
  add("/usr/local/cuda");
  return candidates;
}

template <class GetSize, class Get>
std::string output_of(nvrtcProgram program, GetSize get_size, Get get) {
  std::size_t size = 0;
  get_size(program, &size);
  std::string bytes(size, '\0');
  if (size > 0) get(program, bytes.data());
  return bytes;
}

std::string without_terminator(std::string text) {
  if (text.ends_with('\0')) text.pop_back();
  return text;
}

}  // namespace

Nvrtc::Nvrtc() {
  std::string first_problem;
  for (const std::string& candidate : library_candidates()) {
    library_ = dlopen(candidate.c_str(), RTLD_NOW);
    if (library_ == nullptr) continue;
    try {
      describe();
      return;
    } catch (const std::runtime_error& problem) {
      if (first_problem.empty()) first_problem = problem.what();
      dlclose(library_);
    }
  }
  if (!first_problem.empty()) throw std::runtime_error(first_problem);
  throw std::runtime_error("libnvrtc.so.13 was not found: install the CUDA 13 toolkit, or set CUDA_HOME to its folder");
}

void Nvrtc::describe() {
  toolkit_ = toolkit_around(library_of(reinterpret_cast<const void*>(NVRTC(Version))));
  int major = 0;
  int minor = 0;
  NVRTC(Version)(&major, &minor);
  toolkit_.version = std::format("{}.{}", major, minor);
  int count = 0;
  NVRTC(GetNumSupportedArchs)(&count);
  std::vector<int> archs(count);
  NVRTC(GetSupportedArchs)(archs.data());
  for (const int arch : archs) toolkit_.archs.push_back(std::format("sm_{}", arch));
}

Compiled Nvrtc::compile(const std::string& source, std::vector<std::string> options, const std::string& arch) const {
  // Without --no-cache, NVRTC loads the driver.
  options.insert(options.end(), {"--no-cache", "--gpu-architecture=compute_" + arch.substr(arch.find('_') + 1)});
  std::vector<const char*> arguments(options.size());
  std::ranges::transform(options, arguments.begin(), &std::string::c_str);

  // An #include of the program's own name would find the program.
  const std::string name = std::format("{}source/main.cu", memory_root);
  nvrtcProgram program = nullptr;
  nvrtcResult result = NVRTC(CreateProgram)(&program, source.c_str(), name.c_str(), 0, nullptr, nullptr);
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program, NVRTC(DestroyProgram));
  if (result == NVRTC_SUCCESS) {
    result = NVRTC(CompileProgram)(program, static_cast<int>(arguments.size()), arguments.data());
  }
  if (result == NVRTC_ERROR_OUT_OF_MEMORY) throw std::bad_alloc();

  Compiled compiled;
  compiled.log = without_terminator(output_of(program, NVRTC(GetProgramLogSize), NVRTC(GetProgramLog)));
  compiled.log.resize(std::min(compiled.log.size(), max_log_bytes));
  if (result != NVRTC_SUCCESS) {
    if (compiled.log.empty()) compiled.log = NVRTC(GetErrorString)(result);
    return compiled;
  }
  compiled.output = without_terminator(output_of(program, NVRTC(GetPTXSize), NVRTC(GetPTX)));
  return compiled;
}

}  // namespace opclock
