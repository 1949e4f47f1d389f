#pragma once

#include <string>
#include <string_view>

#include "jit/proof/kernel_plan.hpp"
#include "jit/proof/yardstick.hpp"
#include "jit/source/problem.hpp"

namespace opclock {

inline constexpr std::string_view once_kernel_name = "opclock_once";
inline constexpr std::string_view value_kernel_name = "opclock_value";
inline constexpr std::string_view clock_kernel_name = "opclock_clock";

/// What a timed kernel does around its loop. Each costs compile time, so it is there only where needed.
struct KernelFeatures {
  /// The expression may touch memory, which the compiler must then take as changed between copies.
  bool memory = false;
  /// It can give an operand values of another class.
  bool probes = false;
  /// It can run in a block on every SM.
  bool whole_gpu = false;
  /// It waits for the loop's loads, and its stores, before it reads the clock.
  bool loads = false;
  bool stores = false;
};

// Each is the text of one kernel, to follow the problem's source.
std::string once_kernel_source(const Problem& problem);
std::string value_kernel_source(const Problem& problem, bool probes);
std::string clock_kernel_source();
std::string timed_kernel_source(const Problem& problem, const Yardstick& yardstick, const KernelPlan& plan,
                                const KernelFeatures& features);

}  // namespace opclock
