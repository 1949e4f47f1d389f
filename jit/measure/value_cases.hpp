#pragma once

#include <span>
#include <string>
#include <vector>

#include "jit/measure/figures.hpp"

namespace opclock {

/// The latency with one operand taken from another class of values.
struct ValueCase {
  std::string_view value_class;
  unsigned operand = 0;
  std::string value;
  double cycles = 0;
};

/// The classes of values for which the latency differs from `usual`. `leaves` describes the operands. These are extra,
/// so whatever goes wrong here only leaves them out.
std::vector<ValueCase> measure_value_cases(Bench& bench, const Subject& subject, const Measured& usual,
                                           const std::string& value_cubin, std::span<const protocol::Leaf> leaves);

/// The operands that decide a branch but keep their own values, since others might fault or never end.
OperandMask unprobed_operands(const Subject& subject, std::span<const protocol::Leaf> leaves);

}  // namespace opclock
