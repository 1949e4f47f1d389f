#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <vector>

#include "jit/accuracy/modules.hpp"
#include "templates/accuracy_protocol.h"

namespace opclock {

/// Which inputs an accuracy check tries.
struct InputPlan {
  accuracy::Layout expression;
  accuracy::Layout reference;
  /// All but the task and the launch's own inputs.
  accuracy::Arguments arguments;
  std::uint64_t inputs = 0;
  /// The part that the profile sorts by, unless none varies.
  std::optional<unsigned> profiled;
  /// Delicate operands with no range: those that keep their values, and those that vary all the same.
  std::vector<std::string> held;
  std::vector<std::string> risked;
};

/// The error says why these types cannot be compared, or that a range is empty. The layouts are not trusted.
std::expected<InputPlan, Error> plan_inputs(const accuracy::Layout& expression, const accuracy::Layout& reference,
                                            const std::vector<CheckedOperand>& operands, const AccuracyRequest& wanted);

struct BinEdges {
  double low = 0;
  double high = 0;
};

/// The finite values of the profiled part that fall in each bin. A bin that holds none has `low` above `high`.
std::vector<BinEdges> bin_edges(const InputPlan& plan);

}  // namespace opclock
