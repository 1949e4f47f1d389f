// The harness. It comes before the user's code, so that the user's macros cannot reach into it.
#ifndef OPCLOCK_CUH
#define OPCLOCK_CUH

#include "kernels.cuh"

#endif
