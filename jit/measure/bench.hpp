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
  /// In place of `blocks`, as many as run at once.
  bool fills_gpu = false;
  /// Where the arrays lie, for a kernel whose arrays can move.
  std::optional<unsigned> placement;
  /// More blocks come along, which empty L2 when the script says.
  bool sweeps_l2 = false;
};

/// What a launch left in the buffer.
struct Readings {
  protocol::Buffer buffer;
  /// The first thread's slots.
  std::vector<std::uint64_t> row;
};

struct Timing {
  /// For one trip of each of a kernel's loops.
  std::vector<Summary> cycles;
  /// The same across all SMs, if the launch had several blocks.
  std::vector<Summary> ns;
  unsigned blocks = 1;
  unsigned blocks_on_sm = 1;
};

/// A GPU, as one run uses it.
class Bench {
 public:
  Bench(GpuPool& pool, GpuInfo gpu, JobControl control, const Evaluation& evaluation, std::string clock_cubin);

  [[nodiscard]] const GpuInfo& gpu() const { return gpu_; }
  /// The first clock reading that held.
  [[nodiscard]] std::optional<double> clock_mhz() const { return clock_mhz_; }

  /// A trial of a candidate, with samples of the usual length and number.
  [[nodiscard]] Trial trial(const Candidate& candidate) const;

  /// A trial of a kernel that evaluates once.
  [[nodiscard]] Trial once(const std::string& cubin) const;

  /// Runs a job of other kernels as part of this run.
  GpuResult run(GpuJob job);
  /// Whether the user's code can store to global memory.
  [[nodiscard]] bool writes() const { return writer_ != 0; }

  std::expected<std::vector<Readings>, Error> launch(const std::vector<Trial>& trials);

  /// Times each trial, again if another process disturbed it. One that never ran undisturbed has no timing.
  std::expected<std::vector<std::optional<Timing>>, Error> time(const std::vector<Trial>& trials);

 private:
  /// `is_first` in its job, with a buffer that holds what others left.
  [[nodiscard]] Launch launch_for(Trial trial, bool is_first) const;

  GpuPool& pool_;
  GpuInfo gpu_;
  JobControl control_;
  const Evaluation& evaluation_;
  std::string clock_cubin_;
  std::uint64_t writer_;
  std::optional<double> clock_mhz_;
};

/// Whether a candidate runs in as many blocks as fit at once.
bool fills_gpu(const Evaluation& evaluation, const Candidate& candidate);

/// For samples of the usual length and number, in one block or cluster; and on the whole GPU.
protocol::Arguments usual_arguments(const Evaluation& evaluation);
protocol::Arguments whole_gpu_arguments(const Evaluation& evaluation);

}  // namespace opclock
