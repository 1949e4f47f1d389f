#pragma once

#include <map>

#include "jit/measure/builder.hpp"

namespace opclock {

/// The innermost line of the user's that each instruction of the once kernel came from, by its address.
using SourceLines = std::map<unsigned, FieldLine>;

/// Unless all code lies on one line, this compiles the once kernel again with a line table. If that fails or changes
/// the code, no instruction has a line.
SourceLines find_source_lines(const Tools& tools, const Request& request, const Subject& subject);

}  // namespace opclock
