#pragma once

#include <string>

#include "jit/support/json.hpp"

namespace opclock {

/// The stand-alone file of a run whose artifacts hold C++ source, as those of opclock 0.1.0 do: its `standalone` has a
/// member `prelude`. nvcc sees the author's text only inside string literals, which the program hands to NVRTC, so
/// none of it can be compiled for the host.
std::string stored_standalone_source(const Json& result, const Json& artifacts);

}  // namespace opclock
