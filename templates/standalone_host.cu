
// The host's side: launches the kernels, and turns their clock readings into figures.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace opclock::host {

struct Timed {
  unsigned threads;
  /// One; or a short and a long one, whose difference cancels the loop's own time.
  unsigned loops;
  /// Evaluations in one trip, or in that difference.
  unsigned copies;
  /// It runs in as many blocks as fit at once, and not in one block or cluster.
  bool fills_gpu;
  bool has_movable_arrays;
  protocol::Arguments arguments;
  /// With a script, the time is the sum of its passes' times these, and the mean over launches.
  std::vector<double> weights;
  unsigned launches;
  const char* ptx;
};

struct Array {
  size_t bytes;
  /// The variable that it starts as a copy of.
  const char* source;
};

struct Measurement {
  size_t row_bytes = 0;
  unsigned cluster = 1;
  unsigned shared_bytes = 0;
  std::vector<Array> arrays;
  std::vector<std::string> tensor_maps;
  /// It has samples if the code reaches memory that all SMs share, so that their rates do not simply add up.
  protocol::Arguments whole_gpu;
  /// What the harness adds to each evaluation of the latency, by its stall counts.
  double link_cycles = 0;
  std::vector<Timed> latency;
  /// Each gives a lower bound, so the best counts.
  std::vector<Timed> throughput;
  const char* clock = nullptr;
};

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  exit(1);
}

inline void* variable(cudaLibrary_t library, const std::string& name) {
  void* address = nullptr;
  check(cudaLibraryGetGlobal(&address, nullptr, library, name.c_str()));
  return address;
}

inline void encode_tensor_map(cudaLibrary_t library, const std::string& name) {
  void* encode_tiled = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode_tiled, 12000, cudaEnableDefault));
  protocol::Tiling tiling;
  check(cudaMemcpy(&tiling, variable(library, "opclock_tiling_" + name), sizeof tiling, cudaMemcpyDeviceToHost));
  CUtensorMap map;
  check(cudaError_t(protocol::encode(PFN_cuTensorMapEncodeTiled_v12000(encode_tiled), tiling, map)));
  check(cudaMemcpy(variable(library, name), &map, sizeof map, cudaMemcpyHostToDevice));
}

inline unsigned sm_count() {
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0));
  return count;
}

inline unsigned blocks_at_once(const Measurement& measurement, const void* kernel, unsigned threads) {
  int count = 0;
  if (measurement.cluster == 1) {
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, kernel, threads, measurement.shared_bytes));
    return count * sm_count();
  }
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {measurement.cluster, 1, 1};
  const cudaLaunchConfig_t config{measurement.cluster, threads, measurement.shared_bytes, nullptr, &cluster, 1};
  check(cudaOccupancyMaxActiveClusters(&count, kernel, &config));
  return count * measurement.cluster;
}

inline size_t in_pages(size_t bytes) { return (bytes + 4095) / 4096 * 4096; }

/// The readings of each launch. 0 blocks are those of the kernel's own launch.
inline std::vector<protocol::Buffer> launch(const Measurement& measurement, Timed timed, unsigned blocks = 0) {
  cudaLibrary_t library;
  cudaKernel_t kernel;
  check(cudaLibraryLoadData(&library, timed.ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  check(cudaLibraryGetKernel(&kernel, library, "opclock_kernel"));
  check(cudaFuncSetAttribute((const void*)kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, measurement.shared_bytes));
  if (measurement.cluster > 8) check(cudaFuncSetAttribute((const void*)kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  for (const std::string& name : measurement.tensor_maps) encode_tensor_map(library, name);
  if (blocks == 0) blocks = timed.fills_gpu ? blocks_at_once(measurement, (const void*)kernel, timed.threads) : measurement.cluster;

  // After the slots come the arrays, with room to move.
  const std::vector<Array> arrays = timed.has_movable_arrays ? measurement.arrays : std::vector<Array>();
  const size_t slots_end = in_pages(sizeof(protocol::Buffer) + measurement.row_bytes * blocks * timed.threads);
  size_t bytes = slots_end + protocol::placement_offset(protocol::max_placements);
  for (const Array& array : arrays) bytes += in_pages(array.bytes);
  char* buffer = nullptr;
  check(cudaMalloc(&buffer, bytes));
  std::vector<protocol::Buffer> readings(timed.launches);
  for (unsigned placement = 0; placement < timed.launches; ++placement) {
    check(cudaMemset(buffer, 0, bytes));
    char* address = buffer + slots_end + protocol::placement_offset(placement);
    for (size_t at = 0; at < arrays.size(); address += in_pages(arrays[at++].bytes)) {
      if (arrays[at].source) check(cudaMemcpy(address, variable(library, arrays[at].source), arrays[at].bytes, cudaMemcpyDeviceToDevice));
      check(cudaMemcpy((char**)variable(library, "opclock_arrays") + at, &address, sizeof address, cudaMemcpyHostToDevice));
    }
    void* parameters[] = {&buffer, &timed.arguments};
    check(cudaLaunchKernel((const void*)kernel, blocks, timed.threads, parameters, measurement.shared_bytes, nullptr));
    check(cudaMemcpy(&readings[placement], buffer, sizeof(protocol::Buffer), cudaMemcpyDeviceToHost));
  }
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

/// The time for one trip of a loop: in cycles of the first block's SM, or in nanoseconds across all.
inline double trip_time(const protocol::Buffer& readings, const Timed& timed, unsigned loop, bool in_ns) {
  std::vector<double> samples;
  for (unsigned at = loop; at < protocol::max_passes; at += timed.loops) {
    const protocol::Pass& pass = readings.passes[at];
    if (pass.counts) samples.push_back(double(in_ns ? pass.end_ns - pass.start_ns : pass.end - pass.start) / pass.trips);
  }
  return median(samples);
}

inline double time_of_copies(const protocol::Buffer& readings, const Timed& timed, bool in_ns = false) {
  const double first = trip_time(readings, timed, 0, in_ns);
  return timed.loops > 1 ? trip_time(readings, timed, 1, in_ns) - first : first;
}

inline double scripted_cycles(const std::vector<protocol::Buffer>& readings, const Timed& timed) {
  double sum = 0;
  for (const protocol::Buffer& buffer : readings) {
    for (size_t at = 0; at < timed.weights.size(); ++at) sum += timed.weights[at] * (buffer.passes[at].end - buffer.passes[at].start);
  }
  return sum / readings.size();
}

inline double clock_ghz(const Measurement& measurement) {
  std::vector<double> rates;
  const std::vector<protocol::Buffer> readings = launch({}, {1, 1, 1, false, false, {}, {}, 1, measurement.clock});
  for (const protocol::ClockReading& reading : readings[0].clock) rates.push_back(double(reading.cycles) / reading.ns);
  return median(rates);
}

inline void print_latency(const Measurement& measurement) {
  const Timed& timed = measurement.latency.front();
  const std::vector<protocol::Buffer> readings = launch(measurement, timed);
  const double with_links = timed.arguments.script ? scripted_cycles(readings, timed) : time_of_copies(readings[0], timed) / timed.copies;
  const double cycles = with_links - measurement.link_cycles;
  printf("latency     %.2f cycles, %.3f ns\n", cycles, cycles / clock_ghz(measurement));
}

inline void print_throughput(const Measurement& measurement) {
  Timed best{};
  double rate = 0;
  for (const Timed& timed : measurement.throughput) {
    const std::vector<protocol::Buffer> readings = launch(measurement, timed);
    const double cycles = timed.arguments.script ? scripted_cycles(readings, timed) : time_of_copies(readings[0], timed);
    const double its_rate = std::max(readings[0].blocks_on_sm, 1u) * timed.threads * timed.copies / cycles;
    if (its_rate > rate) best = timed, rate = its_rate;
  }
  double per_ns = rate * clock_ghz(measurement) * sm_count();
  if ((best.fills_gpu || measurement.whole_gpu.samples) && !best.arguments.script) {
    if (!best.fills_gpu) best.arguments = measurement.whole_gpu;
    const protocol::Buffer readings = launch(measurement, best, best.fills_gpu ? 0 : sm_count())[0];
    per_ns = double(readings.blocks) * best.threads * best.copies / time_of_copies(readings, best, true);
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
  else print_throughput(measurement);
  return 0;
}

}  // namespace opclock::host
