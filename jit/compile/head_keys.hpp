#pragma once

#include <string>

#include "jit/compile/compiler_process.hpp"
#include "jit/support/lru_cache.hpp"

namespace opclock {

/// Cache keys for what follows from the head of a source. What was made by reading only some of the macros may be kept
/// under a key with the values of just those, so that the runs of a sweep share it. Thread-safe.
class HeadKeys {
 public:
  /// With the values of all macros.
  static std::string full(const Pass& pass);

  /// With the values of the macros that such a head is known to read, and of those in `read`.
  std::string narrow(const Pass& pass, Names read = {});

  void learn(const Pass& pass, const Names& read);

 private:
  LruCache<Names> read_{std::size_t{4} << 20};
};

}  // namespace opclock
