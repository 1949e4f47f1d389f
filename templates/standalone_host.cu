// The host's side: launches the kernels, and turns their clock readings into figures.
#include <algorithm>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "protocol.h"

namespace opclock::host {

using Kernel = void (*)(protocol::Buffer*, protocol::Arguments);

struct Timed {
  Kernel kernel;
  unsigned threads;
  /// Evaluations in one trip of its loop.
  unsigned copies;
  unsigned target_cycles;
  unsigned warm_cycles;
};

struct Measurement {
  size_t buffer_bytes;
  Kernel clock;
  /// One kernel, or a short and a long one, whose difference cancels the loop's own time.
  std::vector<Timed> latency;
  /// What the harness adds between one evaluation and the next, by the stall counts in NVRTC's code.
  double link_cycles;
  /// Each gives a lower bound, so the best counts.
  std::vector<Timed> throughput;
  /// The code reaches memory that all SMs share, so their rates do not simply add up.
  bool whole_gpu;
  bool setup_in_each_block;
};

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  exit(1);
}

inline protocol::Buffer launch(const Measurement& measurement, Kernel kernel, unsigned blocks, unsigned threads, protocol::Arguments arguments) {
  protocol::Buffer* buffer = nullptr;
  check(cudaMalloc(&buffer, measurement.buffer_bytes));
  check(cudaMemset(buffer, 0, measurement.buffer_bytes));
  kernel<<<blocks, threads>>>(buffer, arguments);
  check(cudaGetLastError());
  protocol::Buffer readings;
  check(cudaMemcpy(&readings, buffer, sizeof readings, cudaMemcpyDeviceToHost));
  check(cudaFree(buffer));
  return readings;
}

/// Exits unless most samples agree, as they do on a GPU that nothing else is using.
inline double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  const size_t count = samples.size();
  if (count >= 3 && samples[count / 2 + 1] < 1.25 * samples[count / 2 - 1]) return samples[count / 2];
  fprintf(stderr, "The samples disagree. Is another process using the GPU?\n");
  exit(1);
}

/// The time for one trip: cycles in a single block, which sizes its own loop, or nanoseconds in several.
inline double time_trip(const Measurement& measurement, const Timed& timed, unsigned blocks = 1, unsigned trips = 1) {
  protocol::Arguments arguments;
  arguments.trips = trips;
  arguments.samples = 7;
  arguments.target_cycles = blocks == 1 ? timed.target_cycles : 0;
  arguments.warm_cycles = blocks == 1 ? timed.warm_cycles : 0;
  arguments.setup_in_each_block = measurement.setup_in_each_block;
  std::vector<double> samples;
  for (const protocol::Pass& pass : launch(measurement, timed.kernel, blocks, timed.threads, arguments).passes) {
    if (pass.counts) samples.push_back(double(pass.end - pass.start) / pass.trips);
  }
  return median(samples);
}

inline double clock_ghz(const Measurement& measurement) {
  std::vector<double> rates;
  for (const protocol::ClockReading& reading : launch(measurement, measurement.clock, 1, 1, {}).clock) {
    rates.push_back(double(reading.cycles) / reading.ns);
  }
  return median(rates);
}

inline void print_latency(const Measurement& measurement) {
  const std::vector<Timed>& kernels = measurement.latency;
  double trip_cycles = time_trip(measurement, kernels.back());
  if (kernels.size() == 2) trip_cycles -= time_trip(measurement, kernels.front());
  const double cycles = trip_cycles / kernels.front().copies - measurement.link_cycles;
  printf("latency     %.2f cycles, %.3f ns\n", cycles, cycles / clock_ghz(measurement));
}

inline void print_throughput(const Measurement& measurement, unsigned sm_count) {
  const Timed* best = nullptr;
  double rate = 0;
  for (const Timed& timed : measurement.throughput) {
    const double its_rate = timed.threads * timed.copies / time_trip(measurement, timed);
    if (its_rate > rate) best = &timed, rate = its_rate;
  }
  const double ghz = clock_ghz(measurement);
  double per_ns = rate * ghz * sm_count;
  if (measurement.whole_gpu && sm_count > 1) {
    const double evaluations = best->threads * best->copies;
    const double sample_ns = 250000;
    per_ns = evaluations * sm_count / time_trip(measurement, *best, sm_count, 1 + unsigned(sample_ns * ghz * rate / evaluations));
  }
  printf("throughput  %.2f per cycle per SM, %.4g per second\n", rate, per_ns * 1e9);
}

inline int run(const Measurement& measurement) {
  cudaDeviceProp gpu;
  check(cudaGetDeviceProperties(&gpu, 0));
  printf("%s\n", gpu.name);
  if (measurement.latency.empty()) printf("latency     the run had no kernel for it\n");
  else print_latency(measurement);
  if (measurement.throughput.empty()) printf("throughput  the run had no kernel for it\n");
  else print_throughput(measurement, gpu.multiProcessorCount);
  return 0;
}

}  // namespace opclock::host
