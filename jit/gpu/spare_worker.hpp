#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <string>

#include "jit/gpu/worker.hpp"
#include "jit/settings.hpp"

namespace opclock {

/// The next worker for one GPU. With `keep_warm` it has started the driver already, and on request it makes its context
/// as well, beside that of the worker in use. Not thread-safe.
class SpareWorker {
 public:
  /// `started` is a worker that has not been opened, or null.
  SpareWorker(EngineSettings settings, std::string uuid, std::unique_ptr<Worker> started);

  /// From when prepare() does anything. Never, while there is a context or one is being made.
  [[nodiscard]] Deadline prepares_from() const;
  /// Starts to make the context on another thread. A GPU may refuse a second one, as in exclusive-process mode; take()
  /// then makes it.
  void prepare();
  /// Gives up the context, if there is one.
  void release();
  /// A worker with a context. The one before it must have ended. Throws if the GPU gives none.
  std::unique_ptr<Worker> take();

  /// Making a context runs work on the GPU, which would disturb a measurement. None is made while this is held.
  [[nodiscard]] std::unique_lock<std::mutex> hold_off() { return std::unique_lock(gpu_in_use_); }

 private:
  bool try_open();
  /// Whether prepare() has left `worker_` with a context, which the caller must then take or end.
  bool await_context();
  void start_another();

  const EngineSettings settings_;
  const std::string uuid_;
  std::mutex gpu_in_use_;
  /// The other thread's for as long as `prepared_` is valid.
  std::unique_ptr<Worker> worker_;
  Deadline retry_at_;
  /// Last, since destroying it waits for the other thread.
  std::future<bool> prepared_;
};

}  // namespace opclock
