
// The host's side: launches the kernels, and turns their clock readings into figures.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace opclock::host {

struct Timed {
  unsigned threads;
  /// One; or a short and a long one, whose difference cancels the loop's own time.
  unsigned loops;
  /// Evaluations in one trip of the last loop.
  unsigned copies;
  const char* ptx;
};

struct Measurement {
  size_t row_bytes;
  protocol::Arguments arguments;
  /// The code reaches memory that all SMs share, so their rates do not simply add up.
  bool whole_gpu;
  /// One over the evaluations that the trips differ by, and what the harness adds to each, by its stall counts.
  double latency_scale;
  double link_cycles;
  std::vector<Timed> latency;
  /// Each gives a lower bound, so the best counts.
  std::vector<Timed> throughput;
  const char* clock;
};

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  exit(1);
}

inline protocol::Buffer launch(const char* ptx, unsigned blocks, unsigned threads, size_t row_bytes, protocol::Arguments arguments) {
  cudaLibrary_t library;
  cudaKernel_t kernel;
  check(cudaLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  check(cudaLibraryGetKernel(&kernel, library, "opclock_kernel"));
  void* buffer = nullptr;
  const size_t bytes = sizeof(protocol::Buffer) + row_bytes * blocks * threads;
  check(cudaMalloc(&buffer, bytes));
  check(cudaMemset(buffer, 0, bytes));
  void* parameters[] = {&buffer, &arguments};
  check(cudaLaunchKernel((const void*)kernel, blocks, threads, parameters, 0, nullptr));
  protocol::Buffer readings;
  check(cudaMemcpy(&readings, buffer, sizeof readings, cudaMemcpyDeviceToHost));
  check(cudaFree(buffer));
  check(cudaLibraryUnload(library));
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

/// The time for one trip of each loop: cycles in a single block, which sizes its own loops, or nanoseconds in several.
inline std::vector<double> time_trips(const Measurement& measurement, const Timed& timed, unsigned blocks = 1, unsigned trips = 1) {
  protocol::Arguments arguments = measurement.arguments;
  arguments.trips = trips;
  if (blocks > 1) arguments.target_cycles = arguments.warm_cycles = 0;
  const protocol::Buffer readings = launch(timed.ptx, blocks, timed.threads, measurement.row_bytes, arguments);
  std::vector<double> times;
  for (unsigned loop = 0; loop < timed.loops; ++loop) {
    std::vector<double> samples;
    for (unsigned at = loop; at < protocol::max_passes; at += timed.loops) {
      const protocol::Pass& pass = readings.passes[at];
      if (pass.counts) samples.push_back(double(pass.end - pass.start) / pass.trips);
    }
    times.push_back(median(samples));
  }
  return times;
}

inline double clock_ghz(const Measurement& measurement) {
  std::vector<double> rates;
  for (const protocol::ClockReading& reading : launch(measurement.clock, 1, 1, 0, {}).clock) {
    rates.push_back(double(reading.cycles) / reading.ns);
  }
  return median(rates);
}

inline void print_latency(const Measurement& measurement) {
  const std::vector<double> trips = time_trips(measurement, measurement.latency.front());
  const double cycles = (trips.back() - (trips.size() > 1 ? trips.front() : 0)) * measurement.latency_scale - measurement.link_cycles;
  printf("latency     %.2f cycles, %.3f ns\n", cycles, cycles / clock_ghz(measurement));
}

inline void print_throughput(const Measurement& measurement, unsigned sm_count) {
  const Timed* best = nullptr;
  double rate = 0;
  for (const Timed& timed : measurement.throughput) {
    const double its_rate = timed.threads * timed.copies / time_trips(measurement, timed).back();
    if (its_rate > rate) best = &timed, rate = its_rate;
  }
  const double ghz = clock_ghz(measurement);
  double per_ns = rate * ghz * sm_count;
  if (measurement.whole_gpu && sm_count > 1) {
    const double evaluations = best->threads * best->copies;
    const double sample_ns = 250000;
    per_ns = evaluations * sm_count / time_trips(measurement, *best, sm_count, 1 + unsigned(sample_ns * ghz * rate / evaluations)).back();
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
