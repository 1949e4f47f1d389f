#include "jit/measure/script.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace opclock {

protocol::Arguments Script::arguments(protocol::Arguments usual) const {
  usual.target_cycles = usual.warm_cycles = 0;
  usual.samples = protocol::max_passes;
  usual.trips = trips;
  usual.passes = static_cast<unsigned>(steps.size());
  for (std::size_t at = 0; at < steps.size(); ++at) usual.script |= std::uint64_t{steps[at]} << 4 * at;
  return usual;
}

double Script::figure(const std::vector<double>& cycles) const {
  return std::inner_product(weights.begin(), weights.end(), cycles.begin(), -offset);
}

std::expected<std::vector<Take>, Error> run_script(Bench& bench, const Candidate& candidate, const Script& script,
                                                   unsigned first, unsigned end, unsigned sweeps) {
  std::vector<Trial> trials;
  for (unsigned placement = first; placement < end; ++placement) {
    Trial& trial = trials.emplace_back(bench.trial(candidate));
    trial.arguments = script.arguments(trial.arguments);
    if (trial.placement) trial.placement = placement;
    trial.sweeps_l2 = placement < sweeps;
  }
  const auto readings = bench.launch(trials);
  if (!readings) return std::unexpected(readings.error());
  std::vector<Take> takes;
  for (const Readings& reading : *readings) {
    const auto passes = std::span(reading.buffer.passes).first(script.steps.size());
    Take& take = takes.emplace_back();
    for (const protocol::Pass& pass : passes) take.cycles.push_back(duration_of(pass));
    take.total_cycles = duration_of({reading.buffer.began, passes.back().end});
  }
  return takes;
}

std::optional<Distribution> distribution_of(std::span<const Take> takes,
                                            const std::function<double(const std::vector<double>&)>& figure) {
  constexpr double disturbed_ratio = 3;
  const std::size_t taken = takes.size();
  if (takes.empty()) return std::nullopt;
  std::vector<double> values(taken);
  std::ranges::transform(takes, values.begin(), figure, &Take::cycles);
  std::ranges::sort(values);
  const double middle = values[taken / 2];
  std::erase_if(values,
                [&](double value) { return value <= middle / disturbed_ratio || value > middle * disturbed_ratio; });
  if (2 * values.size() <= taken) return std::nullopt;
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  const double squares = std::ranges::fold_left(
      values, 0.0, [&](double sum, double value) { return sum + (value - mean) * (value - mean); });
  return Distribution{mean,
                      values.front(),
                      values.back(),
                      std::sqrt(squares) / count,
                      static_cast<unsigned>(values.size()),
                      static_cast<unsigned>(taken - values.size())};
}

}  // namespace opclock
