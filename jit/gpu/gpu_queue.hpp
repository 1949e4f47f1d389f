#pragma once

#include <condition_variable>
#include <cstdint>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include "jit/gpu/gpu_job.hpp"
#include "jit/gpu/spare_worker.hpp"
#include "jit/gpu/worker.hpp"
#include "jit/settings.hpp"
#include "jit/support/job_control.hpp"

namespace opclock {

/// One GPU: the jobs that wait for it, and the thread that runs them in a worker and replaces that worker after a
/// fault, a writing run or a time of idleness. Between jobs it has a spare worker make the next context. It checks an
/// idle GPU by making a context. Thread-safe; no call may be in progress when it is destroyed.
class GpuQueue {
 public:
  /// `standby` is a worker that has not been opened, or null.
  GpuQueue(const EngineSettings& settings, GpuInfo info, std::unique_ptr<Worker> standby);
  ~GpuQueue();

  [[nodiscard]] const std::string& uuid() const { return info_.uuid; }
  [[nodiscard]] GpuStatus status() const;
  void expect();
  GpuResult run(const GpuJob& job, const JobControl& control);

 private:
  struct Waiting {
    const GpuJob* job;
    const std::future<GpuResult>* caller;
    bool background;
    std::promise<GpuResult> result;
  };

  void serve(const std::stop_token& stop);
  /// These two need the lock.
  [[nodiscard]] std::list<Waiting>::const_iterator next_job() const;
  [[nodiscard]] bool should_linger() const;
  [[nodiscard]] Deadline next_chore() const;
  [[nodiscard]] Deadline release_at() const;
  [[nodiscard]] Deadline retire_at() const;
  [[nodiscard]] Deadline prepare_at() const;
  void do_chore();
  GpuResult execute(const GpuJob& job);
  /// Makes sure of a worker with a context. If none can be had, takes the GPU out.
  bool open();
  /// Ends the worker if a run may have damaged its context.
  void retire_writer();
  /// Leaves the GPU without a context.
  void close();
  void set_problem(std::string problem);
  [[nodiscard]] std::unexpected<Error> unavailable() const;

  const EngineSettings settings_;
  const GpuInfo info_;

  mutable std::mutex mutex_;
  std::condition_variable_any wake_;
  std::list<Waiting> waiting_;
  bool expected_ = false;
  /// Not empty while the GPU is out.
  std::string problem_;

  // Only the serving thread touches these.
  std::unique_ptr<Worker> worker_;
  SpareWorker spare_;
  std::uint64_t writer_ = 0;
  bool last_was_foreground_ = false;
  Deadline last_job_;
  Deadline last_use_;
  Deadline retry_at_;
  Deadline check_at_ = after_ms(settings_.gpu_check_ms);

  std::jthread thread_;
};

}  // namespace opclock
