#include "jit/measure/memory.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>

namespace opclock {
namespace {

/// The first launches show how long one takes, and whether L1 serves the code.
constexpr unsigned first_placements = 8;
constexpr unsigned swept_placements = 32;
constexpr unsigned placements_behind_l1 = 64;
constexpr double budget_cycles = 120e6;
constexpr double cleared_bytes_per_cycle = 1000;
constexpr double steady_cycles = 20'000;
/// No two levels are closer than this.
constexpr double least_step_cycles = 60;
/// On an H100, an access to L2 takes up to this much more or less than the mean, as its address lies: an atomic from
/// 288 to 546 cycles, about a mean of 405.
constexpr double placement_cycles = 145;
constexpr double greatest_placement_share = 0.45;

/// The passes of the script. In each of the first three, only the first evaluation can miss.
enum Pass : std::uint8_t { from_dram = 2, from_l2, warm, first_loop, second_loop };

/// Its figure is the latency once the caches hold all that they will.
Script survey_script(const Candidate& candidate, double latency) {
  using protocol::Step;
  const LatencyFormula formula = latency_formula(candidate);
  Script script{.steps{0, Step::second_loop, Step::empty_l2, Step::empty_l1, 0, Step::many_trips,
                       Step::many_trips | Step::second_loop},
                .trips = static_cast<unsigned>(std::clamp(steady_cycles / latency / candidate.copies(), 4.0, 256.0)),
                .offset = formula.offset};
  script.weights.resize(script.steps.size());
  const bool has_two = candidate.loops.size() > 1;
  script.weights[second_loop] = formula.scale / (has_two ? script.trips : script.trips - 1);
  script.weights[has_two ? first_loop : warm] = -script.weights[second_loop];
  return script;
}

/// The steady latency, with what one pass took longer than a warm one.
std::optional<Distribution> level(const Script& script, std::span<const Take> takes, Pass pass) {
  return distribution_of(takes,
                         [&](const auto& cycles) { return script.figure(cycles) + cycles[pass] - cycles[warm]; });
}

bool is_step(const std::optional<Distribution>& near, const std::optional<Distribution>& far) {
  return near && far && far->mean - near->mean > least_step_cycles;
}

/// Whole powers of two cover the slices of L2 evenly.
unsigned placements_in_budget(const Bench& bench, const Evaluation& evaluation, const Take& take, unsigned most) {
  const double cleared = bench.writes() ? static_cast<double>(evaluation.global_bytes) : 0;
  const double count = budget_cycles / (take.total_cycles + cleared / cleared_bytes_per_cycle + 1);
  return std::bit_floor(static_cast<unsigned>(std::clamp<double>(count, first_placements, most)));
}

/// A stream's misses find open rows and a warm TLB, so they cost less than the ladder's: the line is drawn below
/// halfway.
std::string_view nearest_level(const Ladder& ladder, double cycles) {
  constexpr double share_of_step = 0.4;
  const auto is_past = [&](const std::optional<Distribution>& near, const std::optional<Distribution>& far) {
    return !near || (far && cycles > std::lerp(near->mean, far->mean, share_of_step));
  };
  return !is_past(ladder.l1, ladder.l2) ? "L1" : is_past(ladder.l2, ladder.dram) ? "DRAM" : "L2";
}

void cover_placements(Measured& latency, unsigned accesses) {
  latency.margin += std::min(greatest_placement_share, accesses * placement_cycles / latency.value);
}

void take_mean(Measured& latency, const Distribution& places, Script script) {
  latency.value = places.mean;
  latency.margin = (latency_formula(*latency.candidate).margin + 2 * places.standard_error) / places.mean;
  latency.samples = places.kept;
  latency.dropped = places.dropped;
  latency.range = places;
  latency.script = std::move(script);
}

}  // namespace

std::expected<std::optional<Ladder>, Error> survey_memory(Bench& bench, const Evaluation& evaluation,
                                                          const Candidate* still, Measured& latency) {
  const bool moves = evaluation.moves_through_memory();
  const bool reads = evaluation.reference.reads_global_memory;
  unsigned past_l1 = accesses_past_l1(*latency.candidate, false);
  // Code that moves through a large array has met many places already.
  const bool has_one_place = !moves || evaluation.global_bytes <= l1_bytes;
  if (still == nullptr) {
    if (has_one_place) cover_placements(latency, past_l1);
    return std::nullopt;
  }

  Script script = survey_script(*still, latency.value);
  const unsigned sweeps = reads ? swept_placements : 0;
  auto takes = run_script(bench, *still, script, 0, first_placements, sweeps);
  if (!takes) return std::unexpected(takes.error());
  const bool hits_l1 = reads && is_step(level(script, *takes, warm), level(script, *takes, from_l2));
  if (reads && !hits_l1) past_l1 = std::max(past_l1, 1U);
  const bool wants_mean = !moves && past_l1 > 0;
  script.launches = !still->has_movable_arrays
                        ? first_placements
                        : placements_in_budget(bench, evaluation, takes->back(),
                                               wants_mean ? protocol::max_placements : placements_behind_l1);
  const auto more = run_script(bench, *still, script, first_placements, script.launches, sweeps);
  if (!more) return std::unexpected(more.error());
  takes->insert(takes->end(), more->begin(), more->end());

  const auto steady = level(script, *takes, warm);
  if (steady && wants_mean && still->has_movable_arrays) {
    take_mean(latency, *steady, script);
  } else if (has_one_place) {
    cover_placements(latency, past_l1);
  }
  Ladder ladder{.l2 = hits_l1 ? level(script, *takes, from_l2) : steady,
                .dram = level(script, std::span(*takes).first(std::min(sweeps, script.launches)), from_dram),
                .has_placements = still->has_movable_arrays};
  // With no step to DRAM, a generic address led to shared memory, or the read never ran.
  if (!is_step(ladder.l2, ladder.dram)) return std::nullopt;
  if (hits_l1 && accesses_past_l1(*still, true) == 0) ladder.l1 = moves ? steady : Distribution{latency.value};
  ladder.served_by = moves ? nearest_level(ladder, latency.value) : ladder.l1 ? "L1" : "L2";
  return ladder;
}

}  // namespace opclock
