// The kernels around the shapes: preparing operands, timing a loop, reporting values and reading the clock.
#ifndef OPCLOCK_KERNELS_CUH
#define OPCLOCK_KERNELS_CUH

#include "shapes.cuh"

namespace opclock {

OPCLOCK_INLINE unsigned long long read_cycles() {
  unsigned long long cycles;
  asm volatile("mov.u64 %0, %%clock64;" : "=l"(cycles)::"memory");
  return cycles;
}

OPCLOCK_INLINE unsigned long long read_ns() {
  unsigned long long ns;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns)::"memory");
  return ns;
}

OPCLOCK_INLINE Slots slots_of(protocol::Buffer* buffer, const protocol::Arguments& arguments) {
  return {(char*)buffer + (arguments.slots_offset + 8 * threadIdx.x)};
}

/// Waits until every block has come here `round` times. Gives up after 1 s, in case they do not all fit at once.
OPCLOCK_INLINE void meet_other_blocks(protocol::Buffer* buffer, unsigned round) {
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(&buffer->arrivals, 1);
    const unsigned long long deadline = read_ns() + 1000000000;
    while (*(volatile unsigned*)&buffer->arrivals < round * gridDim.x && read_ns() < deadline) continue;
    __threadfence();
  }
  __syncthreads();
}

/// Runs the setup and the initialisers. They run in the timed kernel itself, since shared memory lasts no longer
/// and a pointer must lead to this module's data.
template <class Problem, bool Probes, bool WholeGpu>
OPCLOCK_INLINE auto prepare(protocol::Buffer* buffer, const protocol::Arguments& arguments) {
  if (!WholeGpu || arguments.setup_in_each_block || blockIdx.x == 0) Problem{}.opclock_setup();
  if constexpr (WholeGpu) meet_other_blocks(buffer, 1);
  __syncthreads();
  auto list = Problem{}.opclock_operands();
  if constexpr (Probes) {
    list.each([&](auto& value, unsigned operand) {
      Probe probe{arguments.probe_class};
      if (probe.wanted != protocol::ValueClass::own && operand == arguments.probe_operand) {
        each_leaf<Problem::opclock_split>(value, probe);
      }
    });
  }
  return list;
}

/// The proof cuts the timed loop out of the SASS by these two events, which also keep other work from moving in.
template <class Body> OPCLOCK_INLINE void timed_loop(Body& body, unsigned trips) {
  mark<protocol::loop_start_event>();
#pragma unroll 1
  do body.trip(); while (--trips != 0);
  mark<protocol::loop_end_event>();
}

/// Before sm_90, ptxas checks at each shuffle that the warp has not split, unless it sees that lanes share the count.
OPCLOCK_INLINE unsigned known_uniform(unsigned trips) {
#if __CUDA_ARCH__ < 900
  return __shfl_sync(~0u, trips, 0);
#else
  return trips;
#endif
}

/// Never launched: it is there to be read.
template <class Problem> OPCLOCK_INLINE void once_kernel(protocol::Buffer* buffer, const protocol::Arguments& arguments) {
  Problem::opclock_escape();
  Once<Problem> body{{arguments, slots_of(buffer, arguments)}};
  body.begin();
  timed_loop(body, arguments.trips);
}

/// ptxas gives adds and shifts to the integer pipe or the multiply pipe so as to even out the whole kernel. These
/// multiplies, outside the timed loop, tip that choice.
template <unsigned Count> OPCLOCK_INLINE void add_ballast(protocol::Buffer* buffer, unsigned number) {
#pragma unroll
  for (unsigned index = 0; index < Count; ++index) number = number * number + 1;
  buffer->unread = number;
}

template <template <class, class> class Body, class Problem, class Plan>
OPCLOCK_INLINE void timed_kernel(protocol::Buffer* buffer, const protocol::Arguments& arguments) {
  Problem::opclock_escape();
  Body<Problem, Plan> body{{{arguments, slots_of(buffer, arguments)}}};
  // Values go through memory, so that the compiler sees none of them in the loop.
  auto values = prepare<Problem, Plan::probes, Plan::whole_gpu>(buffer, arguments);
  body.template store<~0u>(values);
  body.begin();

  unsigned trips = arguments.trips;
  unsigned warm_cycles = arguments.warm_cycles;
  unsigned taken = 0;
#pragma unroll 1
  for (unsigned index = 0; index < protocol::max_passes && taken < arguments.samples; ++index) {
    if constexpr (Plan::whole_gpu) meet_other_blocks(buffer, index + 2);
    const bool by_ns = Plan::whole_gpu && gridDim.x > 1;
    // Read before the barrier, the latest start cannot be later than the first instruction of any warp's loop.
    const unsigned long long start = by_ns ? read_ns() : read_cycles();
    __syncthreads();
    timed_loop(body, known_uniform(trips));
    // Loads and stores wait in queues. Those still there when the clock is read would make the rate too high.
    const unsigned finished_trips = body.after_results(trips);
    if constexpr (Plan::stores) Plan::whole_gpu ? __threadfence() : __threadfence_block();
    mark<protocol::fence_event>();
    const unsigned long long end = by_ns ? read_ns() : read_cycles();

    // The first pass fills the instruction cache. While data caches fill, passes double; then they start short again.
    const bool warming = warm_cycles != 0;
    const bool too_short = __syncthreads_and(end - start < (warming ? warm_cycles / 2 : arguments.target_cycles));
    const bool counts = index > 0 && !warming && !too_short;
    protocol::Pass& pass = buffer->passes[index];
    atomicMax(&pass.start, start);
    atomicMax(&pass.end, end);
    pass.trips = finished_trips;
    pass.counts = counts;
    taken += counts;
    if (too_short) trips *= 2;
    else if (warming) trips = arguments.trips, warm_cycles = 0;
  }
  body.end();
  if constexpr (Plan::ballast > 0) add_ballast<Plan::ballast>(buffer, trips);
}

template <class T, class = void> inline constexpr bool is_pair = false;
template <class T>
inline constexpr bool is_pair<T, decltype(void(float(any_value<T>().x) + float(any_value<T>().y)))> = !__is_aggregate(T) && sizeof(T) == 4;

/// Writes down each leaf of a value, for the host to print.
struct Describe {
  protocol::Leaf* next;
  protocol::Leaf* last;
  unsigned operand;

  /// Inlined for each leaf of a large operand, this would take longer to compile than the timed kernels.
  __device__ __noinline__ void write(protocol::LeafKind kind, unsigned bytes, uint4 words) {
    if (next != last) *next++ = {operand, kind, bytes, {words.x, words.y, words.z, words.w}};
  }

  OPCLOCK_INLINE void add(protocol::LeafKind kind, const void* data, unsigned bytes) {
    uint4 words{};
    memcpy(&words, data, bytes);
    write(kind, bytes, words);
  }

  template <class T> OPCLOCK_INLINE void operator()(T& leaf) {
    using protocol::LeafKind;
    if constexpr (same<T, bool>) add(LeafKind::boolean, &leaf, 1);
    else if constexpr (is_signed<T>) add(LeafKind::signed_integer, &leaf, sizeof(T));
    else if constexpr (is_unsigned<T> || __is_enum(T)) add(LeafKind::unsigned_integer, &leaf, sizeof(T));
    else if constexpr (is_floating<T>) add(LeafKind::floating, &leaf, sizeof(T));
    else if constexpr (is_pointer<T>) add(LeafKind::pointer, &leaf, sizeof(T));
    else if constexpr (sizeof(T) <= 4 && makes<float, T>) { float number = float(leaf); (*this)(number); }
    else if constexpr (is_pair<T>) (*this)(leaf.x), (*this)(leaf.y);
    else {
      for (unsigned at = 0; at < sizeof(T); at += 4) add(LeafKind::bits, (char*)&leaf + at, min(4u, unsigned(sizeof(T)) - at));
    }
  }
};

/// Evaluates the expression once, and reports lane 0's operands and result.
template <class Problem, bool Probes>
OPCLOCK_INLINE void value_kernel(protocol::Buffer* buffer, const protocol::Arguments& arguments) {
  Problem::opclock_escape();
  const Shape<Problem> shape{arguments, slots_of(buffer, arguments)};
  auto list = prepare<Problem, Probes, false>(buffer, arguments);
  // Through memory here too: the compiler's constant folding need not round as the GPU does.
  shape.template store<~0u>(list);
  shape.template load<~0u>(list);
  auto result = shape.evaluate(list);
  if (threadIdx.x != 0) return;
  Describe describe{buffer->leaves, buffer->leaves + protocol::max_leaves, protocol::result_index};
  if constexpr (!same<decltype(result), Nothing>) each_leaf<Problem::opclock_split>(result, describe);
  list.each([&](auto& value, unsigned operand) {
    describe.operand = operand;
    each_leaf<Problem::opclock_split>(value, describe);
  });
}

/// Counts SM cycles between two edges of the nanosecond timer, over a window of at least 100 of its steps. Then
/// watches for `target_cycles`, to see whether another process takes turns on the GPU.
OPCLOCK_INLINE void clock_kernel(protocol::Buffer* buffer, const protocol::Arguments& arguments) {
  const auto edge_after = [](unsigned long long ns) {
    unsigned long long now;
    do now = read_ns(); while (now <= ns);
    return now;
  };
#pragma unroll 1
  for (protocol::ClockReading& reading : buffer->clock) {
    const unsigned long long before = edge_after(read_ns());
    const unsigned long long start_ns = edge_after(before);
    const unsigned long long start_cycles = read_cycles();
    const unsigned long long end_ns = edge_after(start_ns + min(max(100 * (start_ns - before), 100000ull), 400000ull));
    reading = {read_cycles() - start_cycles, end_ns - start_ns};
  }
  const unsigned long long start = read_cycles();
  unsigned long long longest = 0;
  for (unsigned long long last = read_ns(); read_cycles() - start < arguments.target_cycles;) {
    const unsigned long long now = edge_after(last);
    longest = max(longest, now - last);
    last = now;
  }
  buffer->longest_gap_ns = max(longest, 1ull);
}

}  // namespace opclock

#endif
