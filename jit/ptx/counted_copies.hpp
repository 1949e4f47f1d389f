#pragma once

#include "jit/ptx/global_data.hpp"

namespace opclock {

/// The module with an evaluation that adds the size of each bulk copy that it starts to the buffer's `copied_bytes`.
/// The SASS cannot say that: one thread in many starts a copy, and its size is in a register or a tensor map.
PtxModule with_counted_copies(PtxModule module, const GlobalData& data);

}  // namespace opclock
