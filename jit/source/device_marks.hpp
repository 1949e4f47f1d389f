#pragma once

#include <string>
#include <string_view>

namespace opclock {

/// Adds `__device__` to the functions and global variables that name no execution or memory space. NVRTC takes them as
/// device code; nvcc does not. Goes by tokens alone, so it misses declarations that a macro makes.
std::string with_device_marks(std::string_view source);

}  // namespace opclock
