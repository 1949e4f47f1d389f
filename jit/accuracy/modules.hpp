#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <vector>

#include "jit/experiments/evaluation.hpp"

namespace opclock {

inline constexpr std::string_view accuracy_kernel_name = "opclock_accuracy";

struct CheckedOperand {
  std::string name;
  /// In the expression or in the reference, it forms an address or bounds a loop.
  bool is_delicate = false;
};

/// The expression and its reference, compiled apart because their flags differ.
struct AccuracyModules {
  std::string expression;
  std::string reference;
  std::vector<CheckedOperand> operands;
  bool has_setup_for_each_block = false;
  /// Whether the expression or the reference can store to global memory.
  bool writes = false;
};

/// The request must ask for accuracy.
std::expected<AccuracyModules, Error> build_accuracy_modules(const Toolchain& tools, const Request& request,
                                                             const Evaluation& evaluation);

}  // namespace opclock
