// Repeats a measurement of opclock's with the CUDA toolkit alone, from version 13.0 on. Save this file as repeat.cu, and run:
//
//   nvcc --std=c++17 repeat.cu -o repeat -lnvrtc -ldl && ./repeat
//
// The run's code is in the string below, with its expression in opclock_evaluate(). The program compiles that with NVRTC,
// for the GPU alone, so none of it runs on the host. Nothing proves the machine code that your NVRTC makes of it.
${figures}
const char run_source[] =${source};

const char* const run_options[] = {
    "-default-device",
    "--device-int128",${options}
};

const struct {
  const char* name;
  const char* text;
} run_headers[] = {
    {"opclock.cuh",${harness}},${headers}
};

#include <dlfcn.h>
#include <nvrtc.h>

#include <filesystem>
#include <string>

template <class... Parameters> cudaError_t launch_loaded(const void* kernel, unsigned blocks, unsigned threads, Parameters... parameters) {
  void* addresses[] = {&parameters...};
  return cudaLaunchKernel(kernel, dim3(blocks), dim3(threads), addresses, 0, nullptr);
}

${host}
/// The toolkit's headers lie beside its libraries.
std::vector<std::string> include_options() {
  Dl_info library = {};
  if (!dladdr(dlsym(RTLD_DEFAULT, "nvrtcVersion"), &library)) return {};
  const std::string root = std::filesystem::canonical(library.dli_fname).parent_path().parent_path();
  std::vector<std::string> options;
  for (const char* folder : {"/include", "/targets/x86_64-linux/include"}) {
    for (const char* inner : {"", "/cccl"}) options.push_back("-I" + root + folder + inner);
  }
  return options;
}

std::string compile_run() {
  std::vector<const char*> names, texts, options(std::begin(run_options), std::end(run_options));
  for (const auto& header : run_headers) names.push_back(header.name), texts.push_back(header.text);
  const std::vector<std::string> includes = include_options();
  for (const std::string& option : includes) options.push_back(option.c_str());
  nvrtcProgram program = nullptr;
  nvrtcResult status = nvrtcCreateProgram(&program, run_source, "run.cu", int(names.size()), texts.data(), names.data());
  if (status == NVRTC_SUCCESS) status = nvrtcCompileProgram(program, int(options.size()), options.data());
  const bool compiled = status == NVRTC_SUCCESS;
  size_t size = 0;
  (compiled ? nvrtcGetCUBINSize : nvrtcGetProgramLogSize)(program, &size);
  std::string output(size, '\0');
  (compiled ? nvrtcGetCUBIN : nvrtcGetProgramLog)(program, output.data());
  nvrtcDestroyProgram(&program);
  if (!compiled) {
    fprintf(stderr, "%s\n%s\n", nvrtcGetErrorString(status), output.c_str());
    exit(1);
  }
  printf("Compiled the kernels.\n");
  return output;
}

/// The kernel's handle, in the type that the harness keeps it in.
opclock::host::Kernel load_kernel(const char* name) {
  static const std::string cubin = compile_run();
  static cudaLibrary_t library = nullptr;
  if (!library) opclock::host::check(cudaLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  cudaKernel_t kernel = nullptr;
  opclock::host::check(cudaLibraryGetKernel(&kernel, library, name));
  return reinterpret_cast<opclock::host::Kernel>(kernel);
}

/// Loads it once main() runs, and so after the runtime has started.
struct KernelName {
  const char* name;
  operator opclock::host::Kernel() const { return load_kernel(name); }
};
#define OPCLOCK_KERNEL(name) const KernelName name = {#name};

${main}