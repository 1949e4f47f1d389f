#include "jit/gpu/worker.hpp"

#include <algorithm>
#include <format>

#include "jit/gpu/worker_process.hpp"

namespace opclock {
namespace {

constexpr int load_timeout_ms = 20'000;

Error timed_out(const GpuJob& job, unsigned timeout_ms) {
  const bool prints =
      std::ranges::any_of(job.modules, [](const std::string& cubin) { return cubin.contains("vprintf"); });
  return {"gpu_timeout", std::format("the kernel timed out after {:g} s and was stopped: look for an infinite loop{}",
                                     timeout_ms / 1000.0,
                                     prints ? " or a printf flood" : ", or a barrier that not every thread reaches")};
}

}  // namespace

Worker::Worker(bool confined) : child_(Child::spawn(gpu_worker_role, {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"})) {
  child_.channel().send({confined ? "confined" : ""});
}

const std::vector<GpuInfo>& Worker::gpus() {
  if (!gpus_) {
    const Message listed = await_ready(child_.channel(), "GPU worker");
    gpus_.emplace(listed.size());
    std::ranges::transform(listed, gpus_->begin(), gpu_info_from);
  }
  return *gpus_;
}

void Worker::open(const std::string& uuid) {
  gpus();
  child_.channel().send({uuid});
  await_ready(child_.channel(), "GPU worker");
}

std::optional<GpuResult> Worker::run(const GpuJob& job, unsigned launch_timeout_ms) {
  const Channel& channel = child_.channel();
  channel.send(to_message(job), after_ms(load_timeout_ms));
  std::vector<std::string> results;
  for (bool loaded = false; !loaded || results.size() < job.launches.size(); loaded = true) {
    auto reply = channel.receive(after_ms(loaded ? launch_timeout_ms : load_timeout_ms));
    if (!reply && reply.error() == Silence::timed_out) {
      return std::unexpected(loaded ? timed_out(job, launch_timeout_ms)
                                    : Error{"gpu_timeout", "loading the code onto the GPU timed out"});
    }
    if (!reply || reply->empty()) return std::nullopt;
    if (reply->size() == 3) return std::unexpected(Error{reply->at(1), reply->at(2)});
    if (reply->front() != (loaded ? "read" : "loaded")) return std::nullopt;
    if (!loaded) continue;
    if (reply->back().size() != job.launches[results.size()].read_bytes) return std::nullopt;
    results.push_back(std::move(reply->back()));
  }
  return results;
}

}  // namespace opclock
