#include "jit/measure/bench.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>

#include "jit/measure/kernel_source.hpp"

namespace opclock {
namespace {

/// Long enough that reading the clock costs 0.1%, and a small part of a turn on a shared GPU.
constexpr unsigned sample_cycles = 100'000;
constexpr unsigned samples_wanted = 7;
constexpr unsigned attempts = 5;
/// Samples longer than this may all be disturbed alike, so the clock kernel must find the GPU idle as well.
constexpr double long_sample_cycles = 1'500'000;
constexpr unsigned watch_cycles = 12'000'000;
constexpr unsigned long long longest_idle_gap_ns = 200'000;
/// Modules with more data than this are loaded one at a time.
constexpr std::uint64_t large_module_bytes = 32ULL << 20U;

/// A pointer chase warms up for as long as it takes to miss L1 once on each sector, within bounds.
unsigned warm_cycles(std::uint64_t data_bytes) {
  constexpr std::uint64_t cycles_per_byte = 10;
  return static_cast<unsigned>(std::clamp<std::uint64_t>(data_bytes * cycles_per_byte, 1'000'000, 100'000'000));
}

}  // namespace

protocol::Arguments usual_arguments(const Subject& subject, const KernelPlan& plan) {
  protocol::Arguments arguments;
  arguments.target_cycles = sample_cycles;
  arguments.samples = samples_wanted;
  arguments.setup_in_each_block = subject.shared_bytes > 0 ? 1 : 0;
  if (plan.shape == Shape::fed && subject.yardstick.uses_global_memory) {
    arguments.warm_cycles = warm_cycles(subject.global_bytes);
    // Which loads miss varies along the chain, so each sample needs many.
    arguments.target_cycles *= 4;
  }
  return arguments;
}

std::size_t buffer_bytes(const Subject& subject) {
  return protocol::slots_start + std::size_t{subject.yardstick.slot_words} * protocol::word_bytes;
}

std::uint64_t new_writer() {
  static std::atomic<std::uint64_t> last;
  return ++last;
}

Bench::Bench(GpuPool& pool, GpuInfo gpu, JobControl control, const Subject& subject, std::string clock_cubin,
             bool writes)
    : pool_(pool),
      gpu_(std::move(gpu)),
      control_(std::move(control)),
      subject_(subject),
      clock_cubin_(std::move(clock_cubin)),
      writer_(writes ? new_writer() : 0) {}

Trial Bench::trial(const BuiltKernel& kernel) const {
  return {&kernel.cubin, kernel.plan.name, kernel.plan.threads, usual_arguments(subject_, kernel.plan)};
}

GpuResult Bench::run(GpuJob job) {
  job.writer = writer_;
  return pool_.run(gpu_.uuid, job, control_);
}

std::expected<std::vector<protocol::Buffer>, Error> Bench::launch(const std::vector<Trial>& trials) {
  std::vector<protocol::Buffer> buffers;
  for (auto next = trials.begin(); next != trials.end();) {
    GpuJob job{.writer = writer_};
    std::vector<const std::string*> loaded;
    for (; next != trials.end(); ++next) {
      if (!std::ranges::contains(loaded, next->cubin)) {
        if (!loaded.empty() && subject_.global_bytes > large_module_bytes && next->cubin != &clock_cubin_) break;
        loaded.push_back(next->cubin);
        job.modules.push_back(*next->cubin);
      }
      const auto module = static_cast<std::size_t>(std::ranges::find(loaded, next->cubin) - loaded.begin());
      const std::string arguments(reinterpret_cast<const char*>(&next->arguments), sizeof next->arguments);
      job.launches.push_back({module, next->kernel, next->blocks, next->threads, arguments, buffer_bytes(subject_),
                              sizeof(protocol::Buffer)});
    }
    const GpuResult result = pool_.run(gpu_.uuid, job, control_);
    if (!result) return std::unexpected(result.error());
    for (const std::string& bytes : *result)
      std::memcpy(&buffers.emplace_back(), bytes.data(), std::min(bytes.size(), sizeof(protocol::Buffer)));
  }
  return buffers;
}

std::expected<std::vector<std::optional<Timing>>, Error> Bench::time(const std::vector<Trial>& trials) {
  std::vector<std::optional<Timing>> timings(trials.size());
  std::vector<std::size_t> open(trials.size());
  std::ranges::iota(open, 0);
  Trial clock{&clock_cubin_, std::string(clock_kernel_name), 1};
  for (unsigned attempt = 0; attempt < attempts && (!open.empty() || !clock_mhz_); ++attempt) {
    std::vector<Trial> round;
    round.reserve(open.size() + 1);
    for (const std::size_t at : open) round.push_back(trials[at]);
    // The clock is read last, when the GPU has had work to wake up to.
    if (!clock_mhz_) round.push_back(clock);
    const auto buffers = launch(round);
    if (!buffers) return std::unexpected(buffers.error());
    if (!clock_mhz_) clock_mhz_ = opclock::clock_mhz(buffers->back().clock);

    std::vector<std::size_t> long_running;
    for (std::size_t at = 0; at < open.size(); ++at) {
      const auto& passes = (*buffers)[at].passes;
      const auto summary = summarise(trip_times(passes), round[at].arguments.samples / 2 + 1);
      if (!summary) continue;
      timings[open[at]] = Timing{*summary, final_trips(passes)};
      const double cycles_per_unit = round[at].blocks > 1 ? clock_mhz_.value_or(0) / 1000 : 1;
      if (summary->median * final_trips(passes) * cycles_per_unit > long_sample_cycles)
        long_running.push_back(open[at]);
    }
    if (!long_running.empty()) {
      Trial watch = clock;
      watch.arguments.target_cycles = watch_cycles;
      const auto watched = launch({watch});
      if (!watched) return std::unexpected(watched.error());
      if (watched->front().longest_gap_ns > longest_idle_gap_ns) {
        for (const std::size_t at : long_running) timings[at].reset();
      }
    }
    std::erase_if(open, [&](std::size_t at) { return timings[at].has_value(); });
  }
  return timings;
}

}  // namespace opclock
