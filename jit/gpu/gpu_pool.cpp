#include "jit/gpu/gpu_pool.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <format>
#include <mutex>
#include <thread>

#include "jit/gpu/gpu_queue.hpp"

namespace opclock {

class GpuPool::State {
 public:
  struct Found {
    std::vector<std::unique_ptr<GpuQueue>> queues;
    std::string absence;
  };

  explicit State(const EngineSettings& settings)
      : looking_([this, settings](const std::stop_token& stop) { look(settings, stop); }) {}

  /// Waits for the first look. Once there are queues, they stay.
  [[nodiscard]] std::shared_ptr<const Found> found() const {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return found_ != nullptr; });
    return found_;
  }

  [[nodiscard]] GpuQueue* queue_of(std::string_view uuid) const {
    const auto now = found();
    const auto queue = std::ranges::find(now->queues, uuid, &GpuQueue::uuid);
    return queue == now->queues.end() ? nullptr : queue->get();
  }

 private:
  /// A daemon may start before the driver is ready, so it keeps looking.
  void look(const EngineSettings& settings, const std::stop_token& stop) {
    do {
      const auto now = std::make_shared<const Found>(discover(settings));
      std::unique_lock lock(mutex_);
      const auto before = std::exchange(found_, now);
      changed_.notify_all();
      if (before && !now->absence.empty() && now->absence != before->absence)
        spdlog::warn("still no GPU here: {}", now->absence);
      if (before && !now->queues.empty()) spdlog::info("the driver is ready, with {} GPUs", now->queues.size());
      if (!now->queues.empty() || !settings.keep_warm) return;
      changed_.wait_for(lock, stop, std::chrono::milliseconds(settings.gpu_retry_ms), [] { return false; });
    } while (!stop.stop_requested());
  }

  static Found discover(const EngineSettings& settings) try {
    std::unique_ptr<Worker> first = std::make_unique<Worker>(settings.confine);
    std::vector<GpuInfo> gpus;
    try {
      gpus = first->gpus();
    } catch (const std::runtime_error&) {
      if (!settings.confine || access("/proc/driver/nvidia", F_OK) != 0) throw;
      // The first program after a boot has the driver create its device files, which no confined process can. This
      // one only lists the GPUs: it is never opened, so it runs nobody's code.
      gpus = Worker(false).gpus();
      first.reset();
    }
    Found found{.absence = gpus.empty() ? "the NVIDIA driver lists no GPU" : ""};
    for (GpuInfo& gpu : gpus) {
      found.queues.push_back(std::make_unique<GpuQueue>(settings, std::move(gpu), std::exchange(first, nullptr)));
    }
    return found;
  } catch (const std::exception& error) {
    return {.absence = error.what()};
  }

  mutable std::mutex mutex_;
  mutable std::condition_variable_any changed_;
  std::shared_ptr<const Found> found_;
  std::jthread looking_;
};

GpuPool::GpuPool(const EngineSettings& settings) : state_(std::make_unique<State>(settings)) {}

GpuPool::~GpuPool() = default;

std::vector<GpuStatus> GpuPool::gpus() const {
  const auto found = state_->found();
  std::vector<GpuStatus> statuses(found->queues.size());
  std::ranges::transform(found->queues, statuses.begin(), &GpuQueue::status);
  return statuses;
}

std::string GpuPool::absence() const { return state_->found()->absence; }

void GpuPool::expect(std::string_view uuid) {
  if (GpuQueue* queue = state_->queue_of(uuid)) queue->expect();
}

GpuResult GpuPool::run(std::string_view uuid, const GpuJob& job, const JobControl& control) {
  if (GpuQueue* queue = state_->queue_of(uuid)) return queue->run(job, control);
  return std::unexpected(Error{"gpu_unavailable", std::format("this machine has no GPU {}", uuid)});
}

}  // namespace opclock
