#pragma once

#include <string>
#include <vector>

#include "jit/source/names.hpp"
#include "jit/source/source_text.hpp"

namespace opclock {

/// A prelude, parted after its last `#include`. The first part goes into the head of the source, which is parsed once
/// for all requests that share it.
struct PartedPrelude {
  SourceText head;
  /// With blanks for the head, so that lines and columns stay.
  std::string rest;
  /// Whether the head includes more than the small headers that names bring in by themselves.
  bool has_libraries = false;
  /// Whether it has nothing but `#include` lines.
  bool only_includes = true;
};

/// Includes of `.ptx` files are dropped, since the compiler cannot read them.
PartedPrelude part_prelude(std::string prelude);

/// The prelude with its `__shared__` objects left unconstructed, as they are within a function. Otherwise the compiler
/// refuses a `cuda::barrier`, whose constructor does nothing that `init` does not do again.
std::string without_shared_constructors(std::string prelude);

}  // namespace opclock
