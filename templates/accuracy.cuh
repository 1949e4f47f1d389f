// The two kernels of an accuracy check.
#ifndef OPCLOCK_ACCURACY_CUH
#define OPCLOCK_ACCURACY_CUH

#include "accuracy_thread.cuh"

namespace opclock::accuracy {

OPCLOCK_INLINE unsigned long long read_ns() {
  unsigned long long ns;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns)::"memory");
  return ns;
}

template <class Snippet> OPCLOCK_INLINE Checker<Snippet> make_checker(Buffer* buffer, const Arguments& arguments) {
  Snippet::opclock_escape();
  if (arguments.task == Task::prepare || arguments.setup_in_each_block) Snippet{}.opclock_setup();
  __syncthreads();
  return {*buffer, arguments, threadIdx.x, Snippet{}.opclock_operands()};
}

template <class Snippet> OPCLOCK_INLINE void expression_kernel(Buffer* buffer, const Arguments& arguments) {
  auto checker = make_checker<Snippet>(buffer, arguments);
  if (arguments.task != Task::prepare) return checker.store_results(blockIdx.x, gridDim.x);
  checker.keep_operands();
  if (threadIdx.x == 0) checker.describe(buffer->header.expression);
}

/// Adds a warp's findings to the tally. One atomic for each thread would take longer than the check itself.
OPCLOCK_INLINE void add_findings(Tally& tally, const Findings& findings) {
  const auto across_warp = [](auto value, auto join) {
    for (unsigned distance = 16; distance != 0; distance /= 2) value = join(value, __shfl_xor_sync(~0u, value, distance));
    return value;
  };
  const bool leads = threadIdx.x % 32 == 0;
  Indexes<extremes>::each([&](unsigned extreme) {
    const Record record = across_warp(findings.record(extreme), [](Record a, Record b) { return a > b ? a : b; });
    if (leads && record != 0) atomicMax(&tally.records[extreme], record);
  });
  Indexes<counters>::each([&](unsigned counter) {
    const unsigned count = across_warp(findings.counts[counter], [](unsigned a, unsigned b) { return a + b; });
    if (leads && count != 0) atomicAdd(&tally.counts[counter], Bits(count));
  });
}

template <class Snippet> OPCLOCK_INLINE void reference_kernel(Buffer* buffer, const Arguments& arguments) {
  __shared__ unsigned bins[profile_bins];
  if (threadIdx.x < profile_bins) bins[threadIdx.x] = 0;
  auto checker = make_checker<Snippet>(buffer, arguments);
  Tally& tally = buffer->header.tally;
  if (arguments.task == Task::prepare) {
    if (threadIdx.x == 0) checker.describe(buffer->header.reference), tally.start_ns = read_ns();
    return;
  }
  const Findings findings = checker.compare_results(blockIdx.x, gridDim.x, [&](unsigned bin, unsigned size) {
    if (size > ((volatile unsigned*)bins)[bin]) atomicMax(&bins[bin], size);
  });
  __syncthreads();
  add_findings(tally, findings);
  if (threadIdx.x < profile_bins && bins[threadIdx.x] != 0) atomicMax(&tally.bins[threadIdx.x], bins[threadIdx.x]);
  if (threadIdx.x == 0) atomicMax(&tally.end_ns, read_ns());
}

}  // namespace opclock::accuracy

#endif
