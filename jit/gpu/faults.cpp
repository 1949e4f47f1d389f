#include "jit/gpu/faults.hpp"

#include <format>
#include <string>

namespace opclock {
namespace {

/// The driver prints "FILE:LINE: FUNCTION: block: [..], thread: [..] Assertion `TEXT` failed." for each thread.
std::string failed_assertion(std::string_view printed) {
  const std::size_t start = printed.find("Assertion `");
  if (start == std::string_view::npos) return "an assert failed";
  const std::string_view line = printed.substr(start, 300);
  return std::format("an assert failed: {}", line.substr(0, line.find('\n')));
}

}  // namespace

Error explain_fault(const DriverError& error, std::string_view printed) {
  const auto as = [&](const char* code, std::string_view cause) {
    return Error{code, std::format("{} ({})", cause, error.what())};
  };
  switch (error.code) {
    case CUDA_ERROR_ILLEGAL_ADDRESS:
      return as("gpu_fault", "the kernel used an illegal address: a bad pointer or index, or a stack overflow");
    case CUDA_ERROR_MISALIGNED_ADDRESS:
      return as("gpu_fault", "the kernel used a misaligned address");
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
      return as("gpu_fault", "the kernel used an address in the wrong address space for its instruction");
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
      return as("gpu_fault", "the kernel had a stack overflow: look for unbounded recursion");
    case CUDA_ERROR_INVALID_PC:
      return as("gpu_fault", "the kernel jumped to a bad address: a bad function pointer, or a stack overflow");
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
      return as("gpu_fault", "the kernel hit a trap or an illegal instruction");
    case CUDA_ERROR_LAUNCH_FAILED:
      return as("gpu_fault", "the kernel hit a trap, or used shared or local memory out of bounds");
    case CUDA_ERROR_ASSERT:
      return as("gpu_fault", failed_assertion(printed));
    case CUDA_ERROR_LAUNCH_TIMEOUT:
      return as("gpu_timeout", "the driver's watchdog stopped the kernel: look for an infinite loop");
    case CUDA_ERROR_OUT_OF_MEMORY:
      return as("gpu_memory", "the GPU is out of memory: the code's arrays are too large, or other programs hold it");
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
      return as("gpu_fault", "the kernel needs more registers or shared memory than a block can have");
    case CUDA_ERROR_INVALID_CLUSTER_SIZE:
      return as("gpu_fault", "this GPU cannot hold a cluster of that many blocks");
    case CUDA_ERROR_INVALID_VALUE:
      return as("gpu_fault", "the driver refused the kernel: its local or shared arrays may be too large");
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
    case CUDA_ERROR_NO_DEVICE:
    case CUDA_ERROR_SYSTEM_NOT_READY:
      return as("gpu_unavailable", "the GPU has failed");
    default:
      // If the GPU itself is at fault, the next worker will get no context, and that takes it out.
      return as("gpu_fault", "the kernel could not be run");
  }
}

}  // namespace opclock
