#pragma nv_diag_suppress 177  // Unused names.
#include "standalone_host.cu"

// nvcc's host pass refuses the harness's deduced types, so it sees none of that code, and only empty kernels.
#ifdef __CUDA_ARCH__
#include "opclock.cuh"
#define OPCLOCK_KERNEL(name) extern "C" __global__ void name(opclock::protocol::Buffer*, opclock::protocol::Arguments);
#else
#define OPCLOCK_KERNEL(name) extern "C" __global__ void name(opclock::protocol::Buffer*, opclock::protocol::Arguments) {}
#endif
