#pragma once

#include "jit/proof/timed_loop.hpp"

namespace opclock {

/// Gives Role::adapter to the instructions that only extend a narrow operand, or only put a narrow result into a whole
/// register. They are there because the harness moves whole registers; the user did not write them.
void mark_adapters(TimedLoop& loop, bool links_narrow_result);

}  // namespace opclock
