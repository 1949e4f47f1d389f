#include "jit/measure/samples.hpp"

#include <algorithm>

namespace opclock {
namespace {

constexpr double disturbed_ratio = 1.25;
constexpr double clock_agreement = 1.005;

double median_of(std::span<const double> sorted) {
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

}  // namespace

std::optional<Summary> summarise(std::vector<double> samples, unsigned least) {
  const std::size_t taken = samples.size();
  if (samples.empty()) return std::nullopt;
  std::ranges::sort(samples);
  const double middle = median_of(samples);
  // Cycles that were read on two SMs, before and after the other process's turn, can also be far too few.
  std::erase_if(samples, [&](double sample) {
    return sample <= 0 || sample > middle * disturbed_ratio || sample < middle / disturbed_ratio;
  });
  if (samples.size() < least || 2 * samples.size() <= taken) return std::nullopt;
  return Summary{median_of(samples), samples.back() - samples.front(), static_cast<unsigned>(samples.size()),
                 static_cast<unsigned>(taken - samples.size())};
}

unsigned final_trips(std::span<const protocol::Pass> passes) {
  unsigned trips = 0;
  for (const protocol::Pass& pass : passes) {
    if (pass.counts != 0) trips = std::max(trips, pass.trips);
  }
  return trips;
}

double duration_of(const protocol::Pass& pass, Unit unit) {
  const auto [start, end] =
      unit == Unit::cycles ? std::pair(pass.start, pass.end) : std::pair(pass.start_ns, pass.end_ns);
  return end > start ? static_cast<double>(end - start) : 0;
}

std::vector<double> trip_times(std::span<const protocol::Pass> passes, unsigned loop, unsigned loops, Unit unit) {
  const unsigned trips = final_trips(passes);
  std::vector<double> times;
  for (std::size_t at = loop; at < passes.size(); at += loops) {
    const protocol::Pass& pass = passes[at];
    if (pass.counts == 0 || pass.trips != trips || trips == 0) continue;
    times.push_back(duration_of(pass, unit) / trips);
  }
  return times;
}

std::optional<double> clock_mhz(std::span<const protocol::ClockReading> readings) {
  std::vector<double> rates;
  for (const auto& [cycles, ns] : readings) {
    if (ns != 0 && cycles != 0) rates.push_back(1000.0 * static_cast<double>(cycles) / static_cast<double>(ns));
  }
  std::ranges::sort(rates);
  const auto pair =
      std::ranges::adjacent_find(rates, [](double low, double high) { return high < low * clock_agreement; });
  return pair == rates.end() ? std::nullopt : std::optional((pair[0] + pair[1]) / 2);
}

}  // namespace opclock
