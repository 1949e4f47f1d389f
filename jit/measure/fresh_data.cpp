#include "jit/measure/fresh_data.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace opclock {
namespace {

using protocol::Step;

constexpr unsigned launches = 4;
constexpr unsigned placed_launches = 32;
constexpr double settling_cycles = 60'000;
constexpr double least_share = 0.05;
/// Single passes differ by a few cycles, as their branches lie.
constexpr double single_pass_cycles = 4;
/// What a pass takes beyond its trips, and how far apart blocks start.
constexpr double pass_cycles = 60;
constexpr double skew_cycles = 1500;
constexpr double greatest_margin = 0.3;

enum Pass : std::uint8_t { fresh = 1, first_loop = 4, second_loop, late, later };

/// Its figure is the later latency, with what one evaluation took longer on fresh data than on later data.
Script fresh_script(const Candidate& candidate, double latency) {
  const LatencyFormula formula = latency_formula(candidate);
  constexpr unsigned longer = Step::many_trips | Step::second_loop;
  Script script{.steps{0, Step::setup_again, longer, longer, Step::many_trips, longer, Step::empty_l1, Step::empty_l1},
                .trips = static_cast<unsigned>(std::clamp(settling_cycles / latency, 8.0, 512.0)),
                .offset = formula.offset,
                .launches = launches};
  script.weights.resize(script.steps.size());
  script.weights[second_loop] = formula.scale / script.trips;
  if (candidate.loops.size() > 1) script.weights[first_loop] = -script.weights[second_loop];
  script.weights[fresh] = 1;
  script.weights[late] = script.weights[later] = -0.5;
  return script;
}

/// Whether `count` evaluations in a row after the setup are all much nearer to the fresh cost than to the later one.
bool stays_fresh(Bench& bench, const Candidate& latency, unsigned count, double fresh_trip, double later_trip) {
  if (count == 1) return true;
  const Script script{.steps{0, Step::setup_again, Step::setup_again | Step::many_trips}, .trips = count};
  const auto takes = run_script(bench, latency, script, 0, launches);
  const auto trip =
      takes ? distribution_of(*takes, [&](const auto& cycles) { return (cycles[2] - cycles[1]) / (count - 1); })
            : std::nullopt;
  return trip &&
         std::abs(trip->mean - fresh_trip) < std::max(0.1 * std::abs(later_trip - fresh_trip), 2 * single_pass_cycles);
}

std::optional<Measured> fresh_throughput(Bench& bench, Measured rate, double latency) {
  const Candidate& candidate = *rate.candidate;
  const Script script{.steps{0, Step::setup_again}, .weights{0, 1}, .launches = launches};
  const auto takes = run_script(bench, candidate, script, 0, launches);
  const auto trip =
      takes ? distribution_of(*takes, [&](const auto& cycles) { return script.figure(cycles); }) : std::nullopt;
  if (!trip) return std::nullopt;
  rate.value = rate.threads * candidate.copies() / trip->mean;
  rate.spread = (trip->high - trip->low) / trip->mean;
  rate.margin = harness_share(candidate, rate.threads, trip->mean) +
                (latency + pass_cycles + (rate.threads > candidate.threads ? skew_cycles : 0)) / trip->mean;
  rate.samples = trip->kept;
  rate.dropped = trip->dropped;
  rate.script = script;
  return rate.margin > greatest_margin ? std::nullopt : std::optional(rate);
}

}  // namespace

std::expected<std::optional<double>, Error> measure_on_fresh_data(Bench& bench, const Evaluation& evaluation,
                                                                  Figures& figures) {
  if (!figures.latency) return std::nullopt;
  Measured& latency = *figures.latency;
  const Candidate& candidate = *latency.candidate;
  Script script = fresh_script(candidate, latency.value);
  if (latency.range) script.launches = std::min(latency.range->kept, placed_launches);
  const auto takes = run_script(bench, candidate, script, 0, script.launches);
  if (!takes) return std::unexpected(takes.error());
  const auto first = distribution_of(*takes, [&](const auto& cycles) { return script.figure(cycles); });
  const auto afterwards = distribution_of(*takes, [&](const auto& cycles) {
    return script.figure(cycles) - cycles[fresh] + (cycles[late] + cycles[later]) / 2;
  });
  const auto later_trip =
      distribution_of(*takes, [&](const auto& cycles) { return cycles[first_loop] / script.trips; });
  if (!first || !afterwards || !later_trip) {
    figures = {};
    return std::nullopt;
  }
  const double change = afterwards->mean - first->mean;
  if (std::abs(change) < std::max(2 * single_pass_cycles, least_share * afterwards->mean)) return std::nullopt;
  if (candidate.layout().loops.front().copies() > 1) {
    figures = {};
    return afterwards->mean;
  }

  latency = {
      .value = first->mean,
      .spread = latency.range ? latency.spread : (first->high - first->low) / first->mean,
      .margin = (latency_formula(candidate).margin + single_pass_cycles + 2 * first->standard_error) / first->mean,
      .samples = first->kept,
      .dropped = first->dropped,
      .candidate = &candidate,
      .script = script,
      .range = latency.range ? first : std::nullopt};
  const std::optional<Measured> later_rate = std::exchange(figures.throughput, std::nullopt);
  figures.per_second.reset();
  if (later_rate && later_rate->candidate->loops.size() == 1 &&
      stays_fresh(bench, candidate, later_rate->candidate->copies(), later_trip->mean - change, later_trip->mean))
    figures.throughput = fresh_throughput(bench, *later_rate, latency.value);
  // One trip is too short to time across SMs.
  if (figures.throughput && !evaluation.reference.uses_global_memory)
    figures.per_second = figures.throughput->value * bench.gpu().sm_count * bench.clock_mhz().value_or(0) * 1e6;
  return afterwards->mean;
}

}  // namespace opclock
