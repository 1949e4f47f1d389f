#pragma once

#include <expected>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "jit/measure/bench.hpp"

namespace opclock {

/// Passes that a kernel takes as it is told, and how their times make a figure.
struct Script {
  /// For each pass, a sum of protocol::Step.
  std::vector<unsigned> steps;
  unsigned trips = 1;
  /// The figure is the sum of the passes' cycles times these, less the offset.
  std::vector<double> weights;
  double offset = 0;
  /// The figure is the mean over this many launches, each with its arrays in another place.
  unsigned launches = 1;

  [[nodiscard]] protocol::Arguments arguments(protocol::Arguments usual) const;
  [[nodiscard]] double figure(const std::vector<double>& cycles) const;
};

/// One launch of a script.
struct Take {
  /// For each pass.
  std::vector<double> cycles;
  /// With the setup.
  double total_cycles = 0;
};

/// Runs a script in the placements from `first` to before `end`. Those from `sweeps` on leave L2 as it is.
std::expected<std::vector<Take>, Error> run_script(Bench& bench, const Candidate& candidate, const Script& script,
                                                   unsigned first, unsigned end, unsigned sweeps = 0);

/// Figures that differ for good reason, as the places of the data do.
struct Distribution {
  double mean = 0;
  double low = 0;
  double high = 0;
  double standard_error = 0;
  unsigned kept = 0;
  unsigned dropped = 0;
};

/// Of a figure that is made from each take's passes, without those that another process disturbed. Nothing if that is
/// most of them.
std::optional<Distribution> distribution_of(std::span<const Take> takes,
                                            const std::function<double(const std::vector<double>&)>& figure);

}  // namespace opclock
