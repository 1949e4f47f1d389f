#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace opclock {

/// Wakes threads that wait for news on a topic. A signal is only a hint: the waiter reads the truth from the database,
/// and does so now and then without one.
class Signals {
 public:
  /// Hears a topic for as long as it lives. Make it before looking at the database, so that no news falls in between.
  class Watch {
   public:
    Watch(Signals& signals, std::string topic) : signals_(signals) {
      const std::scoped_lock lock(signals_.mutex_);
      entry_ = signals_.watches_.emplace(std::move(topic), this);
    }
    ~Watch() {
      const std::scoped_lock lock(signals_.mutex_);
      signals_.watches_.erase(entry_);
    }
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;

    /// Whether the topic was raised since the last call, or is within `timeout`.
    bool wait(std::chrono::milliseconds timeout) {
      std::unique_lock lock(signals_.mutex_);
      changed_.wait_for(lock, timeout, [&] { return raised_; });
      return std::exchange(raised_, false);
    }

   private:
    friend Signals;
    Signals& signals_;
    std::multimap<std::string, Watch*, std::less<>>::iterator entry_;
    std::condition_variable changed_;
    bool raised_ = false;
  };

  /// An empty topic wakes every watch.
  void raise(std::string_view topic) {
    const std::scoped_lock lock(mutex_);
    auto [entry, end] = topic.empty() ? std::pair(watches_.begin(), watches_.end()) : watches_.equal_range(topic);
    for (; entry != end; ++entry) {
      entry->second->raised_ = true;
      entry->second->changed_.notify_one();
    }
  }

 private:
  std::mutex mutex_;
  std::multimap<std::string, Watch*, std::less<>> watches_;
};

/// Runs are waiting to be claimed.
inline constexpr const char* topic_work = "work";
/// A run that some box holds was cancelled or deleted.
inline constexpr const char* topic_cancel = "cancel";
// A batch's id is the topic for any change to its runs.

}  // namespace opclock
