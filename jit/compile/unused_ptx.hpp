#pragma once

#include <string>
#include <string_view>

namespace opclock {

/// NVRTC's PTX with only what opclock's own kernels and variables reach, and the variables that the source names.
/// Headers bring up to a megabyte of data, which every run of ptxas would read, and their host code is there as device
/// functions.
std::string without_unused(std::string_view ptx, std::string_view source);

}  // namespace opclock
