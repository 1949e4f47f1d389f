#pragma once

#include <string>

#include "jit/support/json.hpp"

// A run's launch, memory and rates in words. Each is empty for a run that lacks what it tells of.
namespace opclock {

/// "128 threads, cluster of 2, 4096 bytes of dynamic shared memory"
std::string launch_text(const Json& run);

/// "271.0 to 303.0 cycles over 32 placements", for a latency or a level of memory.
std::string range_text(const Json& latency);

/// Where the accesses were served, and a line for the latency from each level.
std::string memory_text(const Json& run);

/// "612.3 TFLOP/s" and "850.0 GB/s".
std::string flops_text(const Json& run);
std::string bandwidth_text(const Json& run);

}  // namespace opclock
