
#include "/opclock/harness/accuracy.cuh"

extern "C" __global__ void ${bounds} opclock_accuracy(opclock::accuracy::Buffer* buffer, const __grid_constant__ opclock::accuracy::Arguments arguments) {
  opclock::accuracy::${side}_kernel<opclock_snippet>(buffer, arguments);
}
