#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "templates/protocol.h"

namespace opclock {

/// The median of the samples that agree.
struct Summary {
  double median = 0;
  /// From the least to the greatest of those samples.
  double range = 0;
  unsigned kept = 0;
  unsigned dropped = 0;
};

/// Another process's turn on the GPU lasts many times longer than a sample, so a disturbed sample lies far from the
/// rest. Nothing unless at least `least` samples, and more than half, are left without those.
std::optional<Summary> summarise(std::vector<double> samples, unsigned least);

enum class Unit : std::uint8_t { cycles, ns };

/// How long a pass took; 0 if it never ran.
double duration_of(const protocol::Pass& pass, Unit unit = Unit::cycles);

/// The time for one trip of one of `loops`, in each pass that counts. A disturbed pass may have counted before the loop
/// had its full length, so only passes of the greatest length are taken.
std::vector<double> trip_times(std::span<const protocol::Pass> passes, unsigned loop = 0, unsigned loops = 1,
                               Unit unit = Unit::cycles);

/// The trip count of those passes.
unsigned final_trips(std::span<const protocol::Pass> passes);

/// The SM clock. Nothing unless two readings agree.
std::optional<double> clock_mhz(std::span<const protocol::ClockReading> readings);

}  // namespace opclock
