#include "jit/gpu/gpu_pool.hpp"

#include <unistd.h>

#include <algorithm>
#include <format>
#include <future>

#include "jit/gpu/gpu_queue.hpp"

namespace opclock {

class GpuPool::State {
 public:
  struct Found {
    std::vector<std::unique_ptr<GpuQueue>> queues;
    std::string absence;
  };

  explicit State(const EngineSettings& settings) : found_(std::async(std::launch::async, discover, settings)) {}

  [[nodiscard]] const Found& found() const { return found_.get(); }

  [[nodiscard]] GpuQueue* queue_of(std::string_view uuid) const {
    const auto queue = std::ranges::find(found().queues, uuid, &GpuQueue::uuid);
    return queue == found().queues.end() ? nullptr : queue->get();
  }

 private:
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

  std::shared_future<Found> found_;
};

GpuPool::GpuPool(const EngineSettings& settings) : state_(std::make_unique<State>(settings)) {}

GpuPool::~GpuPool() = default;

std::vector<GpuStatus> GpuPool::gpus() const {
  std::vector<GpuStatus> statuses(state_->found().queues.size());
  std::ranges::transform(state_->found().queues, statuses.begin(), &GpuQueue::status);
  return statuses;
}

std::string GpuPool::absence() const { return state_->found().absence; }

void GpuPool::expect(std::string_view uuid) {
  if (GpuQueue* queue = state_->queue_of(uuid)) queue->expect();
}

GpuResult GpuPool::run(std::string_view uuid, const GpuJob& job, const JobControl& control) {
  if (GpuQueue* queue = state_->queue_of(uuid)) return queue->run(job, control);
  return std::unexpected(Error{"gpu_unavailable", std::format("this machine has no GPU {}", uuid)});
}

}  // namespace opclock
