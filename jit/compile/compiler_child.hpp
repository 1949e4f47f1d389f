#pragma once

#include <string_view>

#include "jit/process/channel.hpp"

namespace opclock {

inline constexpr std::string_view compiler_role = "nvrtc";

/// Loads and warms NVRTC, and then serves forks. Each confined copy gets one order:
/// - `compile`, options, arch; and then the source.
/// - `hold`, options, arch, `#include` lines. It compiles those, says "ready" and its size, and serves forks in turn.
///   Each of its copies gets the rest of a source.
void run_compiler_process(const Channel& daemon);

}  // namespace opclock
