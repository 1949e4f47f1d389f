#pragma once

#include <string_view>

#include "jit/process/channel.hpp"

namespace opclock {

inline constexpr std::string_view compiler_role = "nvrtc";

/// Loads and warms NVRTC, and then serves forks. Each confined copy has the request's files as its standard input, and
/// gets one order: its kind, options, arch, the source's head, macros and repairs.
/// - `compile` takes the rest of the source as the next message.
/// - `hold` compiles the head, says "ready", its size and the macros that were read, and serves forks in turn. Each of
///   its copies gets the rest of a source. If the head ends the compile, it gives that answer instead.
void run_compiler_process(const Channel& daemon);

}  // namespace opclock
