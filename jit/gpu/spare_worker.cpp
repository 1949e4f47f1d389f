#include "jit/gpu/spare_worker.hpp"

#include <spdlog/spdlog.h>

#include <utility>

namespace opclock {

SpareWorker::SpareWorker(EngineSettings settings, std::string uuid, std::unique_ptr<Worker> started)
    : settings_(std::move(settings)), uuid_(std::move(uuid)), worker_(std::move(started)) {}

Deadline SpareWorker::prepares_from() const {
  return !settings_.keep_warm || prepared_.valid() || !worker_ ? Deadline::max() : retry_at_;
}

void SpareWorker::prepare() {
  if (std::chrono::steady_clock::now() < prepares_from()) return;
  prepared_ = std::async(std::launch::async, [this] {
    if (try_open()) return true;
    start_another();
    return false;
  });
}

void SpareWorker::release() {
  if (!await_context()) return;
  worker_.reset();
  start_another();
}

std::unique_ptr<Worker> SpareWorker::take() {
  // The spare may have died, or have seen the GPU in an earlier state: only a new worker's failure counts.
  std::unique_ptr<Worker> taken = await_context() || try_open() ? std::move(worker_) : nullptr;
  if (!taken) {
    taken = std::make_unique<Worker>(settings_.confine);
    taken->open(uuid_);
  }
  start_another();
  return taken;
}

bool SpareWorker::try_open() {
  if (!worker_) return false;
  std::unique_lock lock(gpu_in_use_, std::defer_lock);
  try {
    // Starting the driver leaves the GPU alone, so no job need wait for that.
    worker_->gpus();
    lock.lock();
    worker_->open(uuid_);
    return true;
  } catch (const std::exception& error) {
    spdlog::debug("the spare worker for {} made no context: {}", uuid_, error.what());
    worker_.reset();
    return false;
  }
}

bool SpareWorker::await_context() {
  if (!prepared_.valid()) return false;
  if (prepared_.get()) return true;
  // Each refusal costs a started driver.
  retry_at_ = after_ms(settings_.gpu_check_ms);
  return false;
}

void SpareWorker::start_another() try {
  if (settings_.keep_warm) worker_ = std::make_unique<Worker>(settings_.confine);
} catch (const std::exception& error) {
  spdlog::debug("no spare worker for {} started: {}", uuid_, error.what());
}

}  // namespace opclock
