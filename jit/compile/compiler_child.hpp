#pragma once

#include <cstddef>
#include <string_view>

#include "jit/process/channel.hpp"

namespace opclock {

inline constexpr std::string_view compiler_role = "nvrtc";

/// A held compiler of this size has parsed a library. Its spare leaves when it has had no job for a while.
inline constexpr std::size_t large_compiler_bytes = std::size_t{96} << 20;
inline constexpr int large_spare_patience_ms = 60'000;

/// What all held compilers may take. One that is larger alone is kept too, but leaves when it has long had no job.
inline constexpr std::size_t held_compilers_bytes = std::size_t{320} << 20;

/// Loads and warms NVRTC, and then serves forks. Each confined copy has the request's files as its standard input, and
/// gets one order: its kind, options, arch, the source's head, macros and repairs.
/// - `compile` takes the rest of the source as the next message.
/// - `hold` compiles the head, says "ready", its size and the macros that were read, and serves forks in turn. Each of
///   its copies gets the rest of a source. If the head ends the compile, it gives that answer instead.
void run_compiler_process(const Channel& daemon);

}  // namespace opclock
