#pragma once

#include "jit/gpu/driver.hpp"

namespace opclock {

/// Does what a launch needs beyond its buffer: allows its shared memory and its cluster, encodes its tensor maps and
/// places its arrays. Returns the grid's width.
unsigned set_up_launch(const Driver& driver, CUmodule module, CUfunction kernel, const Launch& launch,
                       CUdeviceptr buffer, unsigned sm_count);

}  // namespace opclock
