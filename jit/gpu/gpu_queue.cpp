#include "jit/gpu/gpu_queue.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <format>

namespace opclock {
namespace {

using std::chrono::milliseconds;

/// How long a context that a run may have damaged is kept for that run's next job.
constexpr milliseconds writer_grace{400};
/// How long the GPU waits for a run's next job, where letting another in between would cost a new context.
constexpr milliseconds linger{20};
/// How long nothing must have happened before a spare context is made, since a job that comes meanwhile waits for it.
constexpr milliseconds lull{300};

}  // namespace

GpuQueue::GpuQueue(const EngineSettings& settings, GpuInfo info, std::unique_ptr<Worker> standby)
    : settings_(settings),
      info_(std::move(info)),
      spare_(settings_, info_.uuid, std::move(standby)),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

GpuQueue::~GpuQueue() {
  thread_.request_stop();
  thread_.join();
  // A command that is about to exit need not wait for the driver to free the context.
  if (worker_ && !settings_.keep_warm) std::move(*worker_).abandon();
}

GpuStatus GpuQueue::status() const {
  const std::scoped_lock lock(mutex_);
  return {.info = info_, .up = problem_.empty(), .problem = problem_};
}

void GpuQueue::expect() {
  const std::scoped_lock lock(mutex_);
  expected_ = true;
  wake_.notify_one();
}

GpuResult GpuQueue::run(const GpuJob& job, const JobControl& control) {
  if (control.stop.stop_requested()) return std::unexpected(cancelled());
  std::promise<GpuResult> promise;
  std::future<GpuResult> result = promise.get_future();
  {
    const std::scoped_lock lock(mutex_);
    const auto place = control.background ? waiting_.end() : std::ranges::find(waiting_, true, &Waiting::background);
    waiting_.emplace(place, &job, &result, control.background, std::move(promise));
    wake_.notify_one();
  }
  const std::stop_callback withdraw(control.stop, [&] {
    const std::scoped_lock lock(mutex_);
    const auto entry = std::ranges::find(waiting_, &result, &Waiting::caller);
    if (entry == waiting_.end()) return;
    entry->result.set_value(std::unexpected(cancelled()));
    waiting_.erase(entry);
  });
  return result.get();
}

void GpuQueue::serve(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const Deadline chore = next_chore();
    std::unique_lock lock(mutex_);
    wake_.wait_until(lock, stop, chore, [this] { return expected_ || !waiting_.empty(); });
    wake_.wait_until(lock, stop, last_job_ + linger, [this] { return !should_linger(); });
    if (stop.stop_requested()) return;
    const bool expected = std::exchange(expected_, false);
    std::list<Waiting> taken;
    if (!waiting_.empty()) taken.splice(taken.end(), waiting_, next_job());
    lock.unlock();

    if (!taken.empty()) {
      GpuResult result = execute(*taken.front().job);
      last_use_ = last_job_ = std::chrono::steady_clock::now();
      check_at_ = after_ms(settings_.gpu_check_ms);
      last_was_foreground_ = !taken.front().background;
      taken.front().result.set_value(std::move(result));
      // After a fault, the next run should find a context waiting.
      if (settings_.keep_warm) open();
    } else if (expected) {
      last_use_ = std::chrono::steady_clock::now();
      retire_writer();
      open();
    } else {
      do_chore();
    }
  }
}

std::list<GpuQueue::Waiting>::const_iterator GpuQueue::next_job() const {
  const auto same_writer = std::ranges::find(waiting_, writer_, [](const Waiting& entry) { return entry.job->writer; });
  return writer_ != 0 && same_writer != waiting_.end() ? same_writer : waiting_.begin();
}

bool GpuQueue::should_linger() const {
  if (waiting_.empty()) return writer_ != 0;
  const Waiting& next = *next_job();
  if (writer_ != 0) return next.job->writer != writer_;
  return last_was_foreground_ && next.background && next.job->writer != 0;
}

Deadline GpuQueue::next_chore() const {
  if (!status().up) return retry_at_;
  if (!worker_) return check_at_;
  return std::min({check_at_, release_at(), retire_at(), prepare_at()});
}

Deadline GpuQueue::release_at() const { return last_use_ + milliseconds(settings_.gpu_idle_ms); }

Deadline GpuQueue::retire_at() const {
  return worker_ && writer_ != 0 && settings_.keep_warm ? last_use_ + writer_grace : Deadline::max();
}

Deadline GpuQueue::prepare_at() const {
  if (!worker_) return Deadline::max();
  // After a writing run, the next one needs that context in any case.
  return std::max(spare_.prepares_from(), last_use_ + (writer_ != 0 ? linger : lull));
}

void GpuQueue::do_chore() {
  const Deadline now = std::chrono::steady_clock::now();
  if (!status().up || now >= check_at_) {
    close();
    open();
  } else if (now >= release_at()) {
    close();
  } else if (now >= retire_at()) {
    retire_writer();
    open();
  } else if (now >= prepare_at()) {
    spare_.prepare();
  }
}

GpuResult GpuQueue::execute(const GpuJob& job) {
  if (writer_ != job.writer) retire_writer();
  // A worker may die through no fault of the job, so the job gets a second one.
  for (int attempt = 0; attempt < 2; ++attempt) {
    if (!open()) return unavailable();
    writer_ = job.writer;
    std::optional<GpuResult> result;
    {
      const auto undisturbed = spare_.hold_off();
      result = worker_->run(job, settings_.gpu_timeout_ms);
    }
    if (result && *result) return std::move(*result);
    worker_.reset();
    const bool gpu_failed = result && result->error().code == "gpu_unavailable";
    // What was not the job's doing may have struck the spare too.
    if (!result || gpu_failed) spare_.release();
    if (gpu_failed) set_problem(result->error().message);
    if (result) return std::move(*result);
  }
  return std::unexpected(Error{"gpu_fault", "the kernel crashed the GPU worker twice"});
}

bool GpuQueue::open() {
  if (worker_) return true;
  if (std::chrono::steady_clock::now() < retry_at_) return false;
  writer_ = 0;
  try {
    worker_ = spare_.take();
  } catch (const std::exception& error) {
    set_problem(error.what());
    return false;
  }
  check_at_ = after_ms(settings_.gpu_check_ms);
  set_problem("");
  return true;
}

void GpuQueue::retire_writer() {
  if (!worker_ || writer_ == 0) return;
  // If the next context is not there yet, it is made while this one is freed.
  spare_.prepare();
  worker_.reset();
}

void GpuQueue::close() {
  worker_.reset();
  spare_.release();
}

void GpuQueue::set_problem(std::string problem) {
  if (!problem.empty()) retry_at_ = after_ms(settings_.gpu_retry_ms);
  const std::scoped_lock lock(mutex_);
  if (problem == problem_) return;
  problem_ = std::move(problem);
  if (problem_.empty()) {
    spdlog::info("{} ({}) is back", info_.name, info_.uuid);
  } else {
    spdlog::warn("{} ({}) is taken out: {}", info_.name, info_.uuid, problem_);
  }
}

std::unexpected<Error> GpuQueue::unavailable() const {
  return std::unexpected(Error{"gpu_unavailable", std::format("{} is unavailable: {}", info_.name, status().problem)});
}

}  // namespace opclock
