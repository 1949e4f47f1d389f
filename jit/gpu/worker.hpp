#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jit/gpu/gpu_job.hpp"
#include "jit/process/child.hpp"

namespace opclock {

/// The daemon's side of a GPU worker process. Until open() the process holds nothing on any GPU.
class Worker {
 public:
  /// Returns at once, while the process starts the driver.
  explicit Worker(bool confined);

  /// Waits for the driver. This and open() throw, with a message for the operator.
  const std::vector<GpuInfo>& gpus();
  void open(const std::string& uuid);

  /// Nothing if the process died. After that, or after any error, the worker must be destroyed.
  std::optional<GpuResult> run(const GpuJob& job, unsigned launch_timeout_ms);

  /// Ends the process without waiting for it, as the destructor would.
  void abandon() && { bury(std::move(child_)); }

 private:
  Child child_;
  std::optional<std::vector<GpuInfo>> gpus_;
};

}  // namespace opclock
