#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "jit/gpu/gpu_job.hpp"
#include "jit/settings.hpp"
#include "jit/support/job_control.hpp"

namespace opclock {

/// One worker process and one queue for each GPU. Having no GPU or no driver is a normal state. Thread-safe.
class GpuPool {
 public:
  /// Returns at once: the GPUs are looked for in the background, and the other members wait for that. With
  /// `keep_warm`, it looks again until it finds some.
  explicit GpuPool(const EngineSettings& settings);
  ~GpuPool();

  [[nodiscard]] std::vector<GpuStatus> gpus() const;
  /// Why gpus() is empty, for the operator.
  [[nodiscard]] std::string absence() const;

  /// Says that a job will follow, so that a worker that has let go of its context can make one meanwhile.
  void expect(std::string_view uuid);

  /// Blocks until the job has run. Foreground jobs go ahead of background ones.
  GpuResult run(std::string_view uuid, const GpuJob& job, const JobControl& control);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace opclock
