#include "jit/process/work_queue.hpp"

#include <algorithm>

namespace opclock {

WorkQueue::~WorkQueue() {
  const std::scoped_lock lock(mutex_);
  closing_ = true;
  wake_.notify_all();
}

void WorkQueue::push(std::move_only_function<void()> task, const std::string& owner) {
  const std::scoped_lock lock(mutex_);
  owners_[owner].waiting.emplace_back(++tickets_, std::move(task));
  offer_work();
}

WorkQueue::Owners::iterator WorkQueue::next_owner() {
  const auto rank = [](const Owners::value_type& entry) {
    const Owner& owner = entry.second;
    return owner.waiting.empty() ? std::pair(SIZE_MAX, UINT64_MAX) : std::pair(owner.running, owner.waiting[0].ticket);
  };
  const auto best = std::ranges::min_element(owners_, {}, rank);
  if (best == owners_.end() || best->second.waiting.empty()) return owners_.end();
  const std::size_t share = std::max(1UZ, slots_ / owners_.size());
  return running_ < slots_ || best->second.running < share ? best : owners_.end();
}

void WorkQueue::offer_work() {
  if (next_owner() == owners_.end()) return;
  if (running_ == threads_.size() && !closing_) threads_.emplace_back([this] { work(); });
  wake_.notify_one();
}

void WorkQueue::work() {
  std::unique_lock lock(mutex_);
  for (;;) {
    wake_.wait(lock, [this] { return closing_ || next_owner() != owners_.end(); });
    const auto entry = next_owner();
    // Whatever still waits is left to the threads that are running.
    if (entry == owners_.end()) return;
    Owner& owner = entry->second;
    auto task = std::move(owner.waiting.front().task);
    owner.waiting.pop_front();
    ++owner.running;
    ++running_;
    offer_work();

    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
    --running_;
    if (--owner.running == 0 && owner.waiting.empty()) owners_.erase(entry);
  }
}

}  // namespace opclock
