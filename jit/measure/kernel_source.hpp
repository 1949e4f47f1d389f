#pragma once

#include <string>
#include <string_view>

#include "jit/proof/kernel_plan.hpp"
#include "jit/source/problem.hpp"

namespace opclock {

inline constexpr std::string_view once_kernel_name = "opclock_once";
inline constexpr std::string_view value_kernel_name = "opclock_value";
inline constexpr std::string_view clock_kernel_name = "opclock_clock";

// Each is the text of one kernel, to follow the problem's source.
std::string once_kernel_source(const Problem& problem);
std::string value_kernel_source(const Problem& problem, bool probes);
std::string clock_kernel_source();
std::string timed_kernel_source(const Problem& problem, const KernelPlan& plan, bool probes, bool whole_gpu);

}  // namespace opclock
