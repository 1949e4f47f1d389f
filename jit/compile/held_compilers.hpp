#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "jit/compile/compiler_process.hpp"
#include "jit/process/spare_copies.hpp"
#include "jit/support/lru_cache.hpp"

namespace opclock {

/// The lines that open a source and include a header by a plain name, with nothing else on them.
std::string_view leading_includes(std::string_view source);

/// Compilers that have parsed a set of `#include` lines and are held there, in the middle of a compile. A job with the
/// same lines and options goes on in a fork of one. They see no code but the headers'. Thread-safe.
class HeldCompilers {
 public:
  explicit HeldCompilers(CompilerProcess& process);

  /// Nothing if no compiler can be held for this job.
  std::optional<CompileResult> compile(const CompileJob& job, const JobControl& control);

 private:
  class Held;
  static constexpr long long a_year_ms = 365LL * 24 * 3600 * 1000;

  std::shared_ptr<Held> find(const std::string& key, const CompileJob& job, std::string_view includes);

  CompilerProcess& process_;
  std::mutex mutex_;
  LruCache<std::shared_ptr<Held>> held_;
  SpareCopies spares_{1, a_year_ms};
};

}  // namespace opclock
