#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

namespace opclock {

/// Runs tasks `slots` at a time, each owner's in order, on threads that are started as needed and then stay. Owners
/// share the slots evenly, and one who has less than that share starts at once, even past `slots`: so nobody waits for
/// another's slow task. The destructor finishes every task.
class WorkQueue {
 public:
  explicit WorkQueue(unsigned slots) : slots_(slots) {}
  ~WorkQueue();

  template <class Task>
  std::future<std::invoke_result_t<Task>> submit(Task task, const std::string& owner = "") {
    std::packaged_task<std::invoke_result_t<Task>()> packaged(std::move(task));
    auto future = packaged.get_future();
    push(std::move(packaged), owner);
    return future;
  }

 private:
  struct Waiting {
    std::uint64_t ticket;
    std::move_only_function<void()> task;
  };
  struct Owner {
    std::deque<Waiting> waiting;
    std::size_t running = 0;
  };
  using Owners = std::map<std::string, Owner>;

  void push(std::move_only_function<void()> task, const std::string& owner);
  void work();
  /// These two need the lock. The first gives the owner whose task may start now, or the end.
  Owners::iterator next_owner();
  void offer_work();

  const std::size_t slots_;
  std::mutex mutex_;
  std::condition_variable wake_;
  /// Those with a task that waits or runs.
  Owners owners_;
  std::uint64_t tickets_ = 0;
  std::size_t running_ = 0;
  bool closing_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace opclock
