#pragma once

#include "jit/measure/figures.hpp"

namespace opclock {

/// For code that changes data on which its own time depends. If the first evaluation after the setup costs otherwise
/// than later ones, `figures` become those for fresh data, and the answer is the later latency. The throughput goes if
/// the data does not stay fresh for one trip of its loop.
std::expected<std::optional<double>, Error> measure_on_fresh_data(Bench& bench, const Evaluation& evaluation,
                                                                  Figures& figures);

}  // namespace opclock
