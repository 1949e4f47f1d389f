#pragma once

#include "jit/ptx/module.hpp"

namespace opclock {

/// The part of the initialisers that makes words of these operands from random bits, with a `random` piece for each
/// draw and an `output` piece for each such word. A word that takes a load or a branch to make is left out.
Pieces draws_of(const PtxModule& module, OperandMask operands);

}  // namespace opclock
