#include "jit/compile/compiler_pool.hpp"

#include <mutex>
#include <stdexcept>

#include "jit/compile/compiler_failure.hpp"
#include "jit/compile/compiler_process.hpp"
#include "jit/compile/held_compilers.hpp"
#include "jit/process/work_queue.hpp"
#include "jit/support/fallbacks.hpp"
#include "jit/support/lru_cache.hpp"

namespace opclock {
namespace {

constexpr std::size_t cache_bytes = std::size_t{16} << 20;

std::string cache_key(const CompileJob& job) { return pack({job.source, pack(job.options), job.arch}); }

/// A compiler process with all that is valid only as long as it lives.
class Compiler {
 public:
  Compiler(const EngineSettings& settings, const std::vector<SourceFile>& headers)
      : process_(settings, headers), held_(process_) {}

  [[nodiscard]] const Toolkit& toolkit() const { return process_.toolkit(); }

  std::optional<CompileResult> cached(const CompileJob& job) { return cache_.find(cache_key(job)); }

  /// Nothing if the process has ended.
  std::optional<CompileResult> compile(const CompileJob& job, const JobControl& control) {
    std::optional<CompileResult> result = held_.compile(job, control);
    if (!result) {
      count_fallback(FastPath::held_headers);
      std::optional<Child> copy = process_.start(job);
      if (!copy) return std::nullopt;
      result = process_.finish(std::move(*copy), job.source, control);
    }
    if (*result) {
      const Compiled& compiled = **result;
      std::string key = cache_key(job);
      const std::size_t bytes = key.size() + compiled.output.size() + compiled.log.size();
      cache_.put(std::move(key), compiled, bytes);
    }
    return result;
  }

 private:
  CompilerProcess process_;
  HeldCompilers held_;
  LruCache<Compiled> cache_{cache_bytes};
};

}  // namespace

class CompilerPool::State {
 public:
  State(const EngineSettings& settings, std::vector<SourceFile> headers)
      : settings_(settings),
        headers_(std::move(headers)),
        compiler_(std::make_shared<Compiler>(settings, headers_)),
        toolkit_(compiler_->toolkit()),
        foreground_(usable_cores(settings.cores)),
        background_(usable_cores(settings.cores)) {}

  [[nodiscard]] const Toolkit& toolkit() const { return toolkit_; }

  std::future<CompileResult> submit(CompileJob job, const JobControl& control) {
    if (auto hit = compiler_unless(nullptr)->cached(job)) {
      std::promise<CompileResult> ready;
      ready.set_value(std::move(*hit));
      return ready.get_future();
    }
    // A queue for each, so that a single run never waits for a batch's compile to end.
    WorkQueue& queue = control.background ? background_ : foreground_;
    return queue.submit([this, job = std::move(job), control] { return compile(job, control); }, control.owner);
  }

 private:
  /// The current compiler, or a new one if that is `ended`.
  std::shared_ptr<Compiler> compiler_unless(const Compiler* ended) {
    const std::scoped_lock lock(mutex_);
    if (compiler_.get() == ended) compiler_ = std::make_shared<Compiler>(settings_, headers_);
    return compiler_;
  }

  CompileResult compile(const CompileJob& job, const JobControl& control) {
    if (control.stop.stop_requested()) return std::unexpected(cancelled());
    std::shared_ptr<Compiler> ended;
    for (int attempt = 1; attempt <= most_attempts; ++attempt) {
      const std::shared_ptr<Compiler> compiler = compiler_unless(ended.get());
      std::optional<CompileResult> result = compiler->compile(job, control);
      if (!result) ended = compiler;
      if (result && (*result || !was_killed(result->error()) || attempt == most_attempts)) return std::move(*result);
    }
    throw std::runtime_error("the compiler process keeps ending");
  }

  EngineSettings settings_;
  std::vector<SourceFile> headers_;
  std::mutex mutex_;
  std::shared_ptr<Compiler> compiler_;
  Toolkit toolkit_;
  WorkQueue foreground_;
  WorkQueue background_;
};

CompilerPool::CompilerPool(const EngineSettings& settings, std::vector<SourceFile> headers)
    : state_(std::make_unique<State>(settings, std::move(headers))) {}

CompilerPool::~CompilerPool() = default;

const Toolkit& CompilerPool::toolkit() const { return state_->toolkit(); }

std::future<CompileResult> CompilerPool::compile(CompileJob job, const JobControl& control) {
  return state_->submit(std::move(job), control);
}

}  // namespace opclock
