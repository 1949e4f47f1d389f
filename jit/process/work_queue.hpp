#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <mutex>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

namespace opclock {

/// Runs tasks in order on at most `max_threads` threads, started as needed. The destructor finishes every task.
class WorkQueue {
 public:
  explicit WorkQueue(unsigned max_threads) : max_threads_(max_threads) {}

  template <class Task>
  std::future<std::invoke_result_t<Task>> submit(Task task) {
    std::packaged_task<std::invoke_result_t<Task>()> packaged(std::move(task));
    auto future = packaged.get_future();
    push(std::move(packaged));
    return future;
  }

 private:
  void push(std::move_only_function<void()> task);
  void work(const std::stop_token& stop);

  unsigned max_threads_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<std::move_only_function<void()>> tasks_;
  std::size_t idle_threads_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace opclock
