#pragma once

#include <expected>
#include <optional>
#include <span>
#include <vector>

#include "jit/measure/bench.hpp"

namespace opclock {

struct Measured {
  double value = 0;
  /// From the least to the greatest sample that was kept, as a share of the value.
  double spread = 0;
  unsigned samples = 0;
  unsigned dropped = 0;
  const Built* built = nullptr;
};

/// A figure is absent if no candidate was accepted for it, or if it was disturbed on every attempt.
struct Figures {
  /// Cycles.
  std::optional<Measured> latency;
  /// Evaluations for each cycle of one SM, and for each second of the whole GPU.
  std::optional<Measured> throughput;
  std::optional<double> per_second;
};

/// Times the latency candidate and every accepted throughput candidate. Each of the latter gives a lower bound, so the
/// best is taken.
std::expected<Figures, Error> measure_figures(Bench& bench, const Subject& subject, const Built* latency,
                                              const std::vector<Built>& throughputs);

std::vector<Trial> trials_of(const Bench& bench, const Built& built);

/// The latency, from the timings of a candidate's kernels.
std::optional<Measured> latency_from(const Built& built, std::span<const std::optional<Timing>> timings);

std::optional<Measured> throughput_from(const Built& built, unsigned threads, const std::optional<Timing>& timing);

}  // namespace opclock
