#include "server/queue/metrics.hpp"

#include <unistd.h>

#include <format>
#include <fstream>

#include "jit/support/fallbacks.hpp"

namespace opclock {
namespace {

long resident_bytes() {
  long total_pages = 0;
  long resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

void Metrics::count_run(const std::string& status, double seconds) {
  const std::scoped_lock lock(mutex_);
  ++runs_[status];
  total_s_ += seconds;
  for (std::size_t i = 0; i < bounds_s.size(); ++i) runs_within_[i] += seconds <= bounds_s[i] ? 1 : 0;
}

void Metrics::count_retries(std::size_t count) {
  const std::scoped_lock lock(mutex_);
  retries_ += count;
}

void Metrics::count_answer(int http_status) {
  const std::scoped_lock lock(mutex_);
  ++answers_[http_status];
}

std::string Metrics::render(const QueueLength& queue, const std::vector<FleetGpu>& local_gpus,
                            const std::string& gpu_absence) {
  const std::scoped_lock lock(mutex_);
  std::string text;
  std::string_view name;
  const auto family = [&](std::string_view next, std::string_view type, std::string_view help) {
    name = next;
    text += std::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  };
  const auto sample = [&](std::string_view suffix, auto value) {
    text += std::format("{}{} {}\n", name, suffix, value);
  };

  family("opclock_runs_total", "counter", "Runs that this daemon has run to their end.");
  std::uint64_t all_runs = 0;
  for (const auto& [status, count] : runs_) {
    sample(std::format(R"({{status="{}"}})", status), count);
    all_runs += count;
  }
  family("opclock_run_seconds", "histogram", "From the start of a run to its end, without its time in the queue.");
  for (std::size_t i = 0; i < bounds_s.size(); ++i)
    sample(std::format(R"(_bucket{{le="{}"}})", bounds_s[i]), runs_within_[i]);
  sample(R"(_bucket{le="+Inf"})", all_runs);
  sample("_sum", total_s_);
  sample("_count", all_runs);
  family("opclock_run_retries_total", "counter", "Runs taken back from a GPU or a daemon that failed.");
  sample("", retries_);
  family("opclock_fallbacks_total", "counter", "Times that a fast path of the engine gave way to a slower one.");
  for (std::size_t i = 0; i < fast_path_names.size(); ++i)
    sample(std::format(R"({{path="{}"}})", fast_path_names.at(i)), fallback_counts.at(i).load());
  family("opclock_queue_runs", "gauge", "Runs that have not ended, on all boxes.");
  sample(R"({state="queued"})", queue.queued);
  sample(R"({state="running"})", queue.running);
  family("opclock_no_gpu", "gauge", "Present while this box has found no GPU, with the cause.");
  if (!gpu_absence.empty()) sample(std::format("{{cause={}}}", json_text(gpu_absence)), 1);
  family("opclock_gpu_up", "gauge", "Whether a GPU of this box takes runs.");
  for (const FleetGpu& gpu : local_gpus) {
    sample(std::format("{{uuid={},name={}}}", json_text(gpu.status.info.uuid), json_text(gpu.status.info.name)),
           gpu.status.up ? 1 : 0);
  }
  family("opclock_http_responses_total", "counter", "HTTP responses.");
  for (const auto& [status, count] : answers_) sample(std::format(R"({{code="{}"}})", status), count);
  family("process_resident_memory_bytes", "gauge", "Resident memory of the daemon, without its children.");
  sample("", resident_bytes());
  return text;
}

}  // namespace opclock
