#include "jit/process/work_queue.hpp"

namespace opclock {

void WorkQueue::push(std::move_only_function<void()> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  if (tasks_.size() > idle_threads_ && threads_.size() < max_threads_) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
  wake_.notify_one();
}

void WorkQueue::work(const std::stop_token& stop) {
  for (;;) {
    std::unique_lock lock(mutex_);
    ++idle_threads_;
    const bool has_task = wake_.wait(lock, stop, [this] { return !tasks_.empty(); });
    --idle_threads_;
    if (!has_task) return;
    auto task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace opclock
