#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "jit/compile/compiler_process.hpp"
#include "jit/compile/head_keys.hpp"
#include "jit/process/spare_copies.hpp"
#include "jit/support/lru_cache.hpp"

namespace opclock {

/// Compilers that have parsed the head of a source and are held there, in the middle of a compile. A job goes on in a
/// fork of one only if it would have parsed the very same. Thread-safe.
class HeldCompilers {
 public:
  HeldCompilers(CompilerProcess& process, HeadKeys& keys);

  /// Nothing if no compiler can be held for this pass.
  std::optional<PassResult> compile(const Pass& pass, const JobControl& control);

  /// Ends the compiler that is held for a pass.
  void release(const Pass& pass);

 private:
  class Held;
  static constexpr long long a_year_ms = 365LL * 24 * 3600 * 1000;

  std::shared_ptr<Held> find(const Pass& pass);

  CompilerProcess& process_;
  HeadKeys& keys_;
  std::mutex mutex_;
  LruCache<std::shared_ptr<Held>> held_;
  SpareCopies spares_{1, a_year_ms};
};

}  // namespace opclock
