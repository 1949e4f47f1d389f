#include "jit/measure/bench.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>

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

/// A number for GpuJob::writer that no other run has.
std::uint64_t new_writer() {
  static std::atomic<std::uint64_t> last;
  return ++last;
}

Readings readings_from(std::string_view bytes) {
  Readings readings{.row =
                        std::vector<std::uint64_t>((bytes.size() - sizeof(protocol::Buffer)) / protocol::slot_bytes)};
  std::memcpy(&readings.buffer, bytes.data(), sizeof readings.buffer);
  std::memcpy(readings.row.data(), bytes.data() + sizeof readings.buffer, readings.row.size() * protocol::slot_bytes);
  return readings;
}

std::optional<Timing> timing_from(const Trial& trial, const protocol::Buffer& buffer) {
  Timing timing;
  for (unsigned loop = 0; loop < trial.loops; ++loop) {
    const auto summary = summarise(trip_times(buffer.passes, loop, trial.loops), trial.arguments.samples / 2 + 1);
    if (!summary) return std::nullopt;
    timing.push_back(*summary);
  }
  return timing;
}

}  // namespace

protocol::Arguments usual_arguments(const Evaluation& evaluation) {
  protocol::Arguments arguments;
  arguments.target_cycles = sample_cycles;
  arguments.samples = samples_wanted;
  arguments.setup_in_each_block = evaluation.shared_bytes > 0 ? 1 : 0;
  if (evaluation.snippet().fed && evaluation.reference.uses_global_memory) {
    arguments.warm_cycles = warm_cycles(evaluation.global_bytes);
    // Which loads miss varies along the chain, so each sample needs many.
    arguments.target_cycles *= 4;
  }
  return arguments;
}

Bench::Bench(GpuPool& pool, GpuInfo gpu, JobControl control, const Evaluation& evaluation, std::string clock_cubin)
    : pool_(pool),
      gpu_(std::move(gpu)),
      control_(std::move(control)),
      evaluation_(evaluation),
      clock_cubin_(std::move(clock_cubin)),
      writer_(writes_global_memory(evaluation.reference.loop, true) ? new_writer() : 0) {}

Trial Bench::trial(const Candidate& candidate) const {
  const Layout& layout = candidate.layout();
  return {&candidate.cubin, layout.threads, usual_arguments(evaluation_), static_cast<unsigned>(layout.loops.size())};
}

GpuResult Bench::run(GpuJob job) {
  job.writer = writer_;
  return pool_.run(gpu_.uuid, job, control_);
}

std::expected<std::vector<Readings>, Error> Bench::launch(const std::vector<Trial>& trials) {
  std::vector<Readings> buffers;
  for (auto next = trials.begin(); next != trials.end();) {
    GpuJob job{.writer = writer_};
    std::vector<const std::string*> loaded;
    for (; next != trials.end(); ++next) {
      if (!std::ranges::contains(loaded, next->cubin)) {
        if (!loaded.empty() && evaluation_.global_bytes > large_module_bytes && next->cubin != &clock_cubin_) break;
        loaded.push_back(next->cubin);
        job.modules.push_back(*next->cubin);
      }
      const auto module = static_cast<std::size_t>(std::ranges::find(loaded, next->cubin) - loaded.begin());
      const std::string arguments(reinterpret_cast<const char*>(&next->arguments), sizeof next->arguments);
      const std::size_t row = row_bytes(evaluation_.module());
      job.launches.push_back({.module = module,
                              .kernel = std::string(kernel_name),
                              .blocks = next->blocks,
                              .threads = next->threads,
                              .arguments = arguments,
                              .buffer_bytes = slot_offset(0) + row * next->blocks * next->threads,
                              .read_bytes = slot_offset(0) + row,
                              .input = next->rows.empty() ? "" : std::string(slot_offset(0), '\0') + next->rows});
    }
    const GpuResult result = pool_.run(gpu_.uuid, job, control_);
    if (!result) return std::unexpected(result.error());
    std::ranges::transform(*result, std::back_inserter(buffers), readings_from);
  }
  return buffers;
}

std::expected<std::vector<std::optional<Timing>>, Error> Bench::time(const std::vector<Trial>& trials) {
  std::vector<std::optional<Timing>> timings(trials.size());
  std::vector<std::size_t> open(trials.size());
  std::ranges::iota(open, 0);
  Trial clock{&clock_cubin_, 1};
  for (unsigned attempt = 0; attempt < attempts && (!open.empty() || !clock_mhz_); ++attempt) {
    std::vector<Trial> round;
    round.reserve(open.size() + 1);
    for (const std::size_t at : open) round.push_back(trials[at]);
    // The clock is read last, when the GPU has had work to wake up to.
    if (!clock_mhz_) round.push_back(clock);
    const auto buffers = launch(round);
    if (!buffers) return std::unexpected(buffers.error());
    if (!clock_mhz_) clock_mhz_ = opclock::clock_mhz(buffers->back().buffer.clock);

    std::vector<std::size_t> long_running;
    for (std::size_t at = 0; at < open.size(); ++at) {
      const protocol::Buffer& buffer = (*buffers)[at].buffer;
      const std::optional<Timing>& timing = timings[open[at]] = timing_from(round[at], buffer);
      if (!timing) continue;
      const double cycles_per_unit = round[at].blocks > 1 ? clock_mhz_.value_or(0) / 1000 : 1;
      if (timing->back().median * final_trips(buffer.passes) * cycles_per_unit > long_sample_cycles)
        long_running.push_back(open[at]);
    }
    if (!long_running.empty()) {
      Trial watch = clock;
      watch.arguments.target_cycles = watch_cycles;
      const auto watched = launch({watch});
      if (!watched) return std::unexpected(watched.error());
      if (watched->front().buffer.longest_gap_ns > longest_idle_gap_ns) {
        for (const std::size_t at : long_running) timings[at].reset();
      }
    }
    std::erase_if(open, [&](std::size_t at) { return timings[at].has_value(); });
  }
  return timings;
}

}  // namespace opclock
