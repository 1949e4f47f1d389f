#pragma once

#include <string>

#include "jit/sass/instruction.hpp"

namespace opclock {

/// What an instruction does, in words that are the same however ptxas spells it. To even out the pipes, it spells the
/// same step of neighbouring copies in different ways.
std::string operation_of(const Instruction& instruction);

}  // namespace opclock
