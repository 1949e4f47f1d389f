// Repeats a measurement of opclock's with nvcc alone. Save this file as repeat.cu, and run:
//
//   nvcc @options@ repeat.cu -o repeat && ./repeat
//
// opclock compiled these kernels with NVRTC and proved them from their machine code. Nothing proves nvcc's code:
// if the figures differ, compare `cuobjdump -sass repeat` with the run's timed kernels.
//
// The harness comes first. The run's own code starts at main(), and its expression is in opclock_evaluate().
@defines@
