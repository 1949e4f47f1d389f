#pragma once

#include <cstddef>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace opclock {

/// Keeps the most recently used values whose costs add up to at most `capacity`. Thread-safe.
template <class Value>
class LruCache {
 public:
  explicit LruCache(std::size_t capacity) : capacity_(capacity) {}

  std::optional<Value> find(std::string_view key) {
    const std::scoped_lock lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end()) return std::nullopt;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  void put(std::string key, Value value, std::size_t cost) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = index_.find(key); found != index_.end()) erase(found->second);
    if (cost > capacity_) return;
    while (total_cost_ + cost > capacity_) erase(std::prev(entries_.end()));
    entries_.emplace_front(std::move(key), std::move(value), cost);
    index_.emplace(entries_.front().key, entries_.begin());
    total_cost_ += cost;
  }

  void erase(std::string_view key) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = index_.find(key); found != index_.end()) erase(found->second);
  }

 private:
  struct Entry {
    std::string key;
    Value value;
    std::size_t cost;
  };
  using Position = std::list<Entry>::iterator;

  void erase(Position entry) {
    total_cost_ -= entry->cost;
    index_.erase(entry->key);
    entries_.erase(entry);
  }

  std::size_t capacity_;
  std::size_t total_cost_ = 0;
  std::mutex mutex_;
  std::list<Entry> entries_;
  std::unordered_map<std::string_view, Position> index_;
};

}  // namespace opclock
