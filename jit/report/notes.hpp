#pragma once

#include <string>
#include <vector>

#include "jit/experiments/candidate.hpp"
#include "jit/result/result.hpp"

namespace opclock {

/// What the reference's SASS shows: why an expression is free, and what catches people out.
std::vector<result::Note> notes_on_code(const Evaluation& evaluation);

/// How the figure's timed loop differs from the listing, or why there is none.
std::vector<result::Note> notes_on_kernels(Figure figure, const std::vector<Candidate>& tried);

std::string_view name_of(Figure figure);

/// "a and b"
std::string operand_names(const Snippet& snippet, OperandMask operands);

}  // namespace opclock
