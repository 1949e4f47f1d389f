#pragma once

#include <string_view>

#include "jit/measure/figures.hpp"

namespace opclock {

/// The latency with the data in each level that can serve it.
struct Ladder {
  /// "L1", "L2" or "DRAM", for the main figures.
  std::string_view served_by;
  std::optional<Distribution> l1;
  std::optional<Distribution> l2;
  std::optional<Distribution> dram;
  /// Whether those are over several places of the data, and not over repeats in one.
  bool has_placements = false;
};

/// Times code that reaches global memory with its arrays in many places, and with the caches emptied. A `latency` that
/// reaches L2 becomes the mean over those places; failing that, its margin covers them. `still` is a kernel whose
/// addresses stay put: the latency's own, or null, or for code that moves through memory another.
std::expected<std::optional<Ladder>, Error> survey_memory(Bench& bench, const Evaluation& evaluation,
                                                          const Candidate* still, Measured& latency);

}  // namespace opclock
