#pragma once

#include <map>

#include "jit/experiments/evaluation.hpp"

namespace opclock {

/// The innermost line of the request's fields or files that each instruction of the reference kernel came from, by its
/// address.
using SourceLines = std::map<unsigned, FieldLine>;

SourceLines find_source_lines(const Evaluation& evaluation);

}  // namespace opclock
