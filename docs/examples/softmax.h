#pragma once

// The online softmax's step: takes in the score x, and rescales the sums to the new maximum.
template <int N>
__device__ inline void rescale(float (&acc)[N], float& max, float& sum, float x) {
  const float new_max = fmaxf(max, x);
  const float scale = __expf(max - new_max);
  for (int k = 0; k < N; ++k) acc[k] *= scale;
  sum = sum * scale + __expf(x - new_max);
  max = new_max;
}
