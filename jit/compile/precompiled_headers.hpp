#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "jit/compile/compiler_process.hpp"
#include "jit/process/work_queue.hpp"
#include "jit/support/lru_cache.hpp"

namespace opclock {

/// The `#include` lines with which a source begins.
std::string_view leading_includes(std::string_view source);

/// Precompiled forms of sources' leading includes, valid in the copies of one compiler process. Each is made by a
/// compile of nothing but those lines, is sealed, and serves only jobs with the same lines, headers and options; so
/// nothing passes from one user's code to another's. Thread-safe.
class PrecompiledHeaders {
 public:
  explicit PrecompiledHeaders(CompilerProcess& process) : process_(process) {}
  ~PrecompiledHeaders() { stop_.request_stop(); }

  /// The header for this job, or null. One that is missing and seems worth having is made for later jobs.
  std::shared_ptr<const Descriptor> find(const CompileJob& job);

 private:
  void make(CompileJob prefix, std::string key);

  CompilerProcess& process_;
  std::mutex mutex_;
  /// Null while a header is being made, and for one that could not be.
  LruCache<std::shared_ptr<const Descriptor>> files_{std::size_t{256} << 20};
  LruCache<unsigned> misses_{std::size_t{2} << 20};
  unsigned pending_ = 0;
  std::stop_source stop_;
  WorkQueue makers_{2};
};

}  // namespace opclock
