// One step of attention for a warpgroup: 64 queries against 64 keys, with a head size of 64.
#pragma once
#include <cuda_fp16.h>

__shared__ __align__(128) half Q[4][64 * 16], K[4][64 * 16], V[4][64 * 16];

#define LIST "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}"
#define FOUR(d, k) "+f"(d[k]), "+f"(d[k + 1]), "+f"(d[k + 2]), "+f"(d[k + 3])
#define SUMS(d) FOUR(d, 0), FOUR(d, 4), FOUR(d, 8), FOUR(d, 12), FOUR(d, 16), FOUR(d, 20), FOUR(d, 24), FOUR(d, 28)
#define MMA "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 " LIST

__device__ inline unsigned long long descriptor(const half* tile) {
  return (__cvta_generic_to_shared(tile) >> 4 & 0x3fff) | 8ull << 16 | 16ull << 32;
}

__device__ inline void begin_products() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ inline void await_products() {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

// Three ways to take e to the power of (score - most).
__device__ inline float exact(float score, float most) { return expf(score - most); }
__device__ inline float fast(float score, float most) { return __expf(score - most); }
__device__ inline float base2(float score, float most) {
  float power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(fmaf(score, 1.442695f, most * -1.442695f)));
  return power;
}

template <float (*Exp)(float, float)>
__device__ __forceinline__ void attend(float (&out)[32], float most) {
  float score[32];
  begin_products();
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    if (k == 0) asm volatile(MMA ", %32, %33, 0, 1, 1, 0, 0;" : SUMS(score) : "l"(descriptor(Q[k])), "l"(descriptor(K[k])));
    else asm volatile(MMA ", %32, %33, 1, 1, 1, 0, 0;" : SUMS(score) : "l"(descriptor(Q[k])), "l"(descriptor(K[k])));
  }
  await_products();

  unsigned weight[16];
#pragma unroll
  for (int k = 0; k < 16; ++k) {
    const half2 pair = __floats2half2_rn(Exp(score[2 * k], most), Exp(score[2 * k + 1], most));
    asm volatile("mov.b32 %0, %1;" : "=r"(weight[k]) : "r"(reinterpret_cast<const unsigned&>(pair)));
  }

  begin_products();
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    const unsigned* a = weight + 4 * k;
    asm volatile(MMA ", {%32,%33,%34,%35}, %36, 1, 1, 1, 0;" : SUMS(out) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor(V[k])));
  }
  await_products();
}
