#pragma once

#include <expected>
#include <optional>
#include <string>
#include <vector>

#include "jit/experiments/candidate.hpp"
#include "jit/gpu/gpu_pool.hpp"
#include "jit/measure/samples.hpp"

namespace opclock {

/// One launch of a kernel that takes the protocol's Buffer and Arguments.
struct Trial {
  const std::string* cubin = nullptr;
  unsigned threads = 32;
  protocol::Arguments arguments;
  unsigned loops = 1;
  unsigned blocks = 1;
  /// The slots of the first threads, for `arguments.given_operand`.
  std::string rows;
};

/// What a launch left in the buffer.
struct Readings {
  protocol::Buffer buffer;
  /// The first thread's slots.
  std::vector<std::uint64_t> row;
};

/// The time for one trip of each of a kernel's loops: cycles, or nanoseconds if it ran in several blocks.
using Timing = std::vector<Summary>;

/// A GPU, as one run uses it.
class Bench {
 public:
  Bench(GpuPool& pool, GpuInfo gpu, JobControl control, const Evaluation& evaluation, std::string clock_cubin);

  [[nodiscard]] const GpuInfo& gpu() const { return gpu_; }
  /// The first clock reading that held.
  [[nodiscard]] std::optional<double> clock_mhz() const { return clock_mhz_; }

  /// A trial of a candidate, with samples of the usual length and number.
  [[nodiscard]] Trial trial(const Candidate& candidate) const;

  /// Runs a job of other kernels as part of this run.
  GpuResult run(GpuJob job);
  /// Whether the user's code can store to global memory.
  [[nodiscard]] bool writes() const { return writer_ != 0; }

  std::expected<std::vector<Readings>, Error> launch(const std::vector<Trial>& trials);

  /// Times each trial, again if another process disturbed it. One that never ran undisturbed has no timing.
  std::expected<std::vector<std::optional<Timing>>, Error> time(const std::vector<Trial>& trials);

 private:
  GpuPool& pool_;
  GpuInfo gpu_;
  JobControl control_;
  const Evaluation& evaluation_;
  std::string clock_cubin_;
  std::uint64_t writer_;
  std::optional<double> clock_mhz_;
};

/// For samples of the usual length and number.
protocol::Arguments usual_arguments(const Evaluation& evaluation);

}  // namespace opclock
