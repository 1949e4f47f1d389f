#pragma once

#include <expected>
#include <optional>
#include <string>
#include <vector>

#include "jit/gpu/gpu_pool.hpp"
#include "jit/measure/builder.hpp"
#include "jit/measure/samples.hpp"

namespace opclock {

/// One launch of a kernel that takes the protocol's Buffer and Arguments.
struct Trial {
  const std::string* cubin = nullptr;
  std::string kernel;
  unsigned threads = 32;
  protocol::Arguments arguments;
  unsigned blocks = 1;
};

/// The time for one trip of a timed kernel: cycles, or nanoseconds if it ran in several blocks.
struct Timing {
  Summary trip;
  unsigned trips = 0;
};

/// A GPU, as one run uses it.
class Bench {
 public:
  /// `writes` says whether the user's code can store to global memory.
  Bench(GpuPool& pool, GpuInfo gpu, JobControl control, const Subject& subject, std::string clock_cubin, bool writes);

  [[nodiscard]] const GpuInfo& gpu() const { return gpu_; }
  /// The first clock reading that held.
  [[nodiscard]] std::optional<double> clock_mhz() const { return clock_mhz_; }

  /// A trial of a timed kernel, with samples of the usual length and number.
  [[nodiscard]] Trial trial(const BuiltKernel& kernel) const;

  /// Runs a job of other kernels as part of this run.
  GpuResult run(GpuJob job);
  [[nodiscard]] bool writes() const { return writer_ != 0; }

  std::expected<std::vector<protocol::Buffer>, Error> launch(const std::vector<Trial>& trials);

  /// Times each trial, again if another process disturbed it. One that never ran undisturbed has no timing.
  std::expected<std::vector<std::optional<Timing>>, Error> time(const std::vector<Trial>& trials);

 private:
  GpuPool& pool_;
  GpuInfo gpu_;
  JobControl control_;
  const Subject& subject_;
  std::string clock_cubin_;
  std::uint64_t writer_;
  std::optional<double> clock_mhz_;
};

/// For samples of the usual length and number.
protocol::Arguments usual_arguments(const Subject& subject, const KernelPlan& plan);

/// The room that the protocol's Buffer and the slots need.
std::size_t buffer_bytes(const Subject& subject);

/// A number for GpuJob::writer that no other run has.
std::uint64_t new_writer();

}  // namespace opclock
