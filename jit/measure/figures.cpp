#include "jit/measure/figures.hpp"

#include <algorithm>

namespace opclock {
namespace {

constexpr double whole_gpu_sample_ns = 250'000;

/// SMs share L2 and DRAM, so a rate that involves them is measured on all at once instead of multiplied up.
std::optional<double> measure_whole_gpu(Bench& bench, const Built& built) {
  Trial trial = bench.trial(built.kernels.back());
  trial.blocks = static_cast<unsigned>(bench.gpu().sm_count);
  trial.arguments.target_cycles = trial.arguments.warm_cycles = 0;
  trial.arguments.samples = 3;
  // Blocks cannot size the loop among themselves. Short trips are mostly overhead, so the guess takes two goes.
  for (int sizing = 2;; --sizing) {
    const auto timings = bench.time({trial});
    const std::optional<Timing> timing = timings ? timings->front() : std::nullopt;
    if (!timing) return std::nullopt;
    const double wanted_trips = std::min(whole_gpu_sample_ns / timing->trip.median, 1e6);
    if (sizing == 0 || wanted_trips < 2.0 * trial.arguments.trips) {
      return 1e9 * trial.blocks * trial.threads * built.plan().copies() / timing->trip.median;
    }
    trial.arguments.trips = static_cast<unsigned>(wanted_trips);
  }
}

}  // namespace

std::vector<Trial> trials_of(const Bench& bench, const Built& built) {
  std::vector<Trial> trials;
  trials.reserve(built.kernels.size());
  for (const BuiltKernel& kernel : built.kernels) trials.push_back(bench.trial(kernel));
  return trials;
}

std::optional<Measured> latency_from(const Built& built, std::span<const std::optional<Timing>> timings) {
  Measured measured{.built = &built};
  std::vector<double> trip_cycles;
  double range = 0;
  for (const auto& timing : timings) {
    if (!timing) return std::nullopt;
    trip_cycles.push_back(timing->trip.median);
    range += timing->trip.range;
    measured.samples += timing->trip.kept;
    measured.dropped += timing->trip.dropped;
  }
  measured.value = latency_cycles(built, trip_cycles);
  if (measured.value <= 0) return std::nullopt;
  measured.spread = range / built.kernels.front().plan.copies() / measured.value;
  return measured;
}

std::optional<Measured> throughput_from(const Built& built, unsigned threads, const std::optional<Timing>& timing) {
  if (!timing) return std::nullopt;
  const Summary& trip = timing->trip;
  return Measured{threads * built.plan().copies() / trip.median, trip.range / trip.median, trip.kept, trip.dropped,
                  &built};
}

std::expected<Figures, Error> measure_figures(Bench& bench, const Subject& subject, const Built* latency,
                                              const std::vector<Built>& throughputs) {
  std::vector<const Built*> accepted;
  std::vector<Trial> trials;
  for (const Built& built : throughputs) {
    if (built.flaw) continue;
    accepted.push_back(&built);
    trials.push_back(bench.trial(built.kernels.back()));
  }
  if (latency != nullptr) std::ranges::copy(trials_of(bench, *latency), std::back_inserter(trials));
  const auto timings = bench.time(trials);
  if (!timings) return std::unexpected(timings.error());
  const auto mhz = bench.clock_mhz();
  if (!mhz) return Figures();

  Figures figures;
  if (latency != nullptr) figures.latency = latency_from(*latency, std::span(*timings).subspan(accepted.size()));
  for (std::size_t at = 0; at < accepted.size(); ++at) {
    const auto rate = throughput_from(*accepted[at], trials[at].threads, (*timings)[at]);
    // Without one candidate the best of the rest could be well short of the true rate.
    if (!rate) return Figures{figures.latency};
    if (!figures.throughput || rate->value > figures.throughput->value) figures.throughput = rate;
  }
  if (figures.throughput) {
    figures.per_second = subject.yardstick.uses_global_memory
                             ? measure_whole_gpu(bench, *figures.throughput->built)
                             : figures.throughput->value * bench.gpu().sm_count * *mhz * 1e6;
  }
  return figures;
}

}  // namespace opclock
