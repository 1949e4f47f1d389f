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

/// The operands that decide a branch and can be given other values; and those that decide one but keep their own,
/// since others might fault or never end.
OperandMask probed_operands(const Evaluation& evaluation);
OperandMask unprobed_operands(const Evaluation& evaluation);

/// The classes of values for which the latency differs from `usual`. `row` has the operands' own. These are extra, so
/// whatever goes wrong here only leaves them out.
std::vector<ValueCase> measure_value_cases(Bench& bench, const Evaluation& evaluation, const Measured& usual,
                                           std::span<const std::uint64_t> row);

}  // namespace opclock
