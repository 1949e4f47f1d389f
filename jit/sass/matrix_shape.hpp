#pragma once

#include "jit/sass/instruction.hpp"

namespace opclock {

struct MatrixShape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
};

/// Of a tensor instruction, which spells it `64x128x16` or `16816`.
MatrixShape matrix_shape(const Instruction& instruction);

}  // namespace opclock
