#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "server/queue/fleet.hpp"
#include "server/store/run_queue.hpp"

namespace opclock {

/// What this daemon has done since it started. Thread-safe.
class Metrics {
 public:
  void count_run(const std::string& status, double seconds);
  void count_retries(std::size_t count);
  void count_answer(int http_status);

  /// In Prometheus's text format.
  std::string render(const QueueLength& queue, const std::vector<FleetGpu>& local_gpus, const std::string& gpu_absence);

 private:
  static constexpr std::array bounds_s{0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 30.0};

  std::mutex mutex_;
  std::map<std::string, std::uint64_t> runs_{{"measured", 0}, {"compiled", 0}, {"failed", 0}};
  std::map<int, std::uint64_t> answers_;
  std::array<std::uint64_t, bounds_s.size()> runs_within_{};
  std::uint64_t retries_ = 0;
  double total_s_ = 0;
};

}  // namespace opclock
