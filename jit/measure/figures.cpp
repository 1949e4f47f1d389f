#include "jit/measure/figures.hpp"

#include <algorithm>
#include <cmath>

namespace opclock {
namespace {

constexpr double whole_gpu_sample_ns = 250'000;
/// A loop's branch cancels between two loops to within this; in a lone loop it is all there.
constexpr double cancelled_branch_cycles = 2;
constexpr double branch_cycles = 16;
/// On an H100, an access to L2 takes up to 130 cycles more or less than the mean, as its address lies: for an atomic,
/// from 288 to 546 about a mean of 405.
constexpr double placement_cycles = 145;
constexpr double greatest_placement_share = 0.45;
constexpr unsigned schedulers = 4;

/// SMs share L2 and DRAM, so a rate that involves them is measured on all at once instead of multiplied up.
std::optional<double> measure_whole_gpu(Bench& bench, const Candidate& candidate) {
  Trial trial = bench.trial(candidate);
  trial.blocks = static_cast<unsigned>(bench.gpu().sm_count);
  trial.arguments.target_cycles = trial.arguments.warm_cycles = 0;
  trial.arguments.samples = 3;
  // Blocks cannot size the loop among themselves. Short trips are mostly overhead, so the guess takes two goes.
  for (int sizing = 2;; --sizing) {
    const auto timings = bench.time({trial});
    const std::optional<Timing> timing = timings ? timings->front() : std::nullopt;
    if (!timing) return std::nullopt;
    const double trip_ns = timing->back().median;
    const double wanted_trips = std::min(whole_gpu_sample_ns / trip_ns, 1e6);
    if (sizing == 0 || wanted_trips < 2.0 * trial.arguments.trips)
      return 1e9 * trial.blocks * trial.threads * candidate.copies() / trip_ns;
    trial.arguments.trips = static_cast<unsigned>(wanted_trips);
  }
}

/// The accesses of one evaluation that L1 cannot serve, though each evaluation uses the same addresses.
unsigned accesses_past_l1(const Candidate& candidate) {
  const TimedLoop& loop = candidate.loops.back();
  return static_cast<unsigned>(std::ranges::count_if(candidate.proof->copy, [&](NodeId id) {
    const Instruction& instruction = loop.instruction(id);
    const bool may_hit_l1 = instruction.info.op_class == OpClass::load && !instruction.has("GPU") &&
                            !(instruction.has("SYS") && instruction.has("STRONG")) && !instruction.has("NA");
    return instruction.reaches_global_memory() && !may_hit_l1 && !instruction.has("CTA");
  }));
}

}  // namespace

LatencyFormula latency_formula(const Candidate& candidate) {
  const bool has_two = candidate.loops.size() > 1;
  const LinkTime longer = candidate.experiment->harness_time(candidate.loops.back());
  const LinkTime shorter = has_two ? candidate.experiment->harness_time(candidate.loops.front()) : LinkTime();
  const double scale = 1.0 / (candidate.copies() - (has_two ? candidate.layout().loops.front().copies() : 0));
  const std::vector<unsigned>& overhead = candidate.proof->overhead;
  const double strays = std::abs(static_cast<double>(overhead.back()) - (has_two ? overhead.front() : 0));
  return {
      scale, scale * (longer.cycles - shorter.cycles),
      scale * ((has_two ? cancelled_branch_cycles : branch_cycles) + 2 * strays) + longer.doubt / candidate.copies()};
}

std::optional<double> estimate_cycles(const Candidate& candidate) {
  std::vector<double> trip_cycles;
  for (const TimedLoop& loop : candidate.loops) {
    const auto cycles = static_trip_cycles(loop);
    if (!cycles) return std::nullopt;
    trip_cycles.push_back(*cycles);
  }
  return latency_formula(candidate)(trip_cycles);
}

std::optional<Measured> latency_from(const Candidate& candidate, const std::optional<Timing>& timing) {
  if (!timing) return std::nullopt;
  const LatencyFormula formula = latency_formula(candidate);
  Measured measured{.candidate = &candidate};
  std::vector<double> trip_cycles;
  for (const Summary& trip : *timing) {
    trip_cycles.push_back(trip.median);
    measured.spread += trip.range;
    measured.samples += trip.kept;
    measured.dropped += trip.dropped;
  }
  measured.value = formula(trip_cycles);
  if (measured.value <= 0) return std::nullopt;
  measured.spread *= formula.scale / measured.value;
  measured.margin = formula.margin / measured.value +
                    std::min(greatest_placement_share, accesses_past_l1(candidate) * placement_cycles / measured.value);
  return measured;
}

std::optional<Measured> throughput_from(const Candidate& candidate, unsigned threads,
                                        const std::optional<Timing>& timing) {
  if (!timing) return std::nullopt;
  const Summary& trip = timing->back();
  // Each of the harness's instructions takes a scheduler's turn, and the loop's test and its taken branch a second.
  const double harness_cycles = (candidate.proof->overhead.back() + 1.0) * std::max(1U, threads / 32 / schedulers);
  return Measured{threads * candidate.copies() / trip.median,
                  trip.range / trip.median,
                  harness_cycles / trip.median,
                  trip.kept,
                  trip.dropped,
                  &candidate};
}

std::expected<Figures, Error> measure_figures(Bench& bench, const Evaluation& evaluation, const Candidate* latency,
                                              const std::vector<const Candidate*>& throughputs) {
  std::vector<Trial> trials;
  trials.reserve(throughputs.size() + 1);
  for (const Candidate* candidate : throughputs) trials.push_back(bench.trial(*candidate));
  if (latency != nullptr) trials.push_back(bench.trial(*latency));
  const auto timings = bench.time(trials);
  if (!timings) return std::unexpected(timings.error());
  const auto mhz = bench.clock_mhz();
  if (!mhz) return Figures();

  Figures figures;
  if (latency != nullptr) figures.latency = latency_from(*latency, timings->back());
  for (std::size_t at = 0; at < throughputs.size(); ++at) {
    const auto rate = throughput_from(*throughputs[at], trials[at].threads, (*timings)[at]);
    // Without one candidate the best of the rest could be well short of the true rate.
    if (!rate) return Figures{figures.latency};
    if (!figures.throughput || rate->value > figures.throughput->value) figures.throughput = rate;
  }
  if (figures.throughput) {
    figures.per_second = evaluation.reference.uses_global_memory
                             ? measure_whole_gpu(bench, *figures.throughput->candidate)
                             : figures.throughput->value * bench.gpu().sm_count * *mhz * 1e6;
  }
  return figures;
}

}  // namespace opclock
