#include "jit/compile/compiler_pool.hpp"

#include <mutex>
#include <stdexcept>

#include "jit/compile/compiler_process.hpp"
#include "jit/compile/precompiled_headers.hpp"
#include "jit/process/work_queue.hpp"
#include "jit/support/lru_cache.hpp"

namespace opclock {
namespace {

constexpr std::size_t cache_bytes = std::size_t{16} << 20;

/// A compiler process with all that is valid only as long as it lives.
class Compiler {
 public:
  explicit Compiler(const EngineSettings& settings) : keep_warm_(settings.keep_warm), process_(settings) {}

  [[nodiscard]] const Toolkit& toolkit() const { return process_.toolkit(); }

  std::optional<CompileResult> cached(const CompileJob& job) { return cache_.find(pack(to_message(job))); }

  /// Nothing if the process has ended.
  std::optional<CompileResult> compile(const CompileJob& job, const JobControl& control) {
    const auto header = keep_warm_ ? headers_.find(job) : nullptr;
    auto result = process_.compile(job, header.get(), control);
    if (result && *result) {
      const Compiled& compiled = **result;
      std::string key = pack(to_message(job));
      const std::size_t bytes = key.size() + compiled.cubin.size() + compiled.ptx.size() + compiled.log.size();
      cache_.put(std::move(key), compiled, bytes);
    }
    return result;
  }

 private:
  bool keep_warm_;
  CompilerProcess process_;
  PrecompiledHeaders headers_{process_};
  LruCache<Compiled> cache_{cache_bytes};
};

}  // namespace

class CompilerPool::State {
 public:
  explicit State(const EngineSettings& settings)
      : settings_(settings),
        compiler_(std::make_shared<Compiler>(settings)),
        toolkit_(compiler_->toolkit()),
        foreground_(usable_cores(settings.cores)),
        background_(usable_cores(settings.cores)) {}

  [[nodiscard]] const Toolkit& toolkit() const { return toolkit_; }

  std::future<CompileResult> submit(CompileJob job, JobControl control) {
    if (auto hit = compiler_unless(nullptr)->cached(job)) {
      std::promise<CompileResult> ready;
      ready.set_value(std::move(*hit));
      return ready.get_future();
    }
    // A queue for each, so that a single run never waits for a batch's compile to end.
    WorkQueue& queue = control.background ? background_ : foreground_;
    return queue.submit([this, job = std::move(job), control = std::move(control)] { return compile(job, control); });
  }

 private:
  /// The current compiler, or a new one if that is `ended`.
  std::shared_ptr<Compiler> compiler_unless(const Compiler* ended) {
    const std::scoped_lock lock(mutex_);
    if (compiler_.get() == ended) compiler_ = std::make_shared<Compiler>(settings_);
    return compiler_;
  }

  CompileResult compile(const CompileJob& job, const JobControl& control) {
    if (control.stop.stop_requested()) return std::unexpected(cancelled());
    std::shared_ptr<Compiler> compiler;
    for (int attempt = 0; attempt < 2; ++attempt) {
      compiler = compiler_unless(compiler.get());
      if (auto result = compiler->compile(job, control)) return std::move(*result);
    }
    throw std::runtime_error("the compiler process keeps ending");
  }

  EngineSettings settings_;
  std::mutex mutex_;
  std::shared_ptr<Compiler> compiler_;
  Toolkit toolkit_;
  WorkQueue foreground_;
  WorkQueue background_;
};

CompilerPool::CompilerPool(const EngineSettings& settings) : state_(std::make_unique<State>(settings)) {}

CompilerPool::~CompilerPool() = default;

const Toolkit& CompilerPool::toolkit() const { return state_->toolkit(); }

std::future<CompileResult> CompilerPool::compile(CompileJob job, JobControl control) {
  return state_->submit(std::move(job), std::move(control));
}

}  // namespace opclock
