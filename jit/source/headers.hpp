#pragma once

#include <string>
#include <vector>

#include "jit/compile/compiler_pool.hpp"
#include "jit/source/names.hpp"

namespace opclock {

/// The files that every compile can include: the harness, and stand-ins for the host headers that people paste.
const std::vector<SourceFile>& built_in_headers();

/// The headers that declare names which the code uses, leaving out names that it declares itself.
std::vector<std::string> headers_needed(const Names& used, const Names& declared);

}  // namespace opclock
