#pragma once

#include <string>
#include <vector>

#include "jit/measure/builder.hpp"

namespace opclock {

/// Something that a reader should know about a run's figures.
struct Note {
  std::string code;
  std::string message;
};

/// What the once kernel's SASS shows: why an expression is free, and what catches people out.
std::vector<Note> notes_on_code(const Subject& subject);

/// How the figure's timed loop differs from the listing, or why there is none.
std::vector<Note> notes_on_kernels(const Subject& subject, Figure figure, const Built* chosen,
                                   const std::vector<Built>& tried);

/// "a and b"
std::string operand_names(const Problem& problem, OperandMask operands);

}  // namespace opclock
