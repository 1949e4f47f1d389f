#include "jit/process/spare_copies.hpp"

#include <algorithm>

namespace opclock {

std::optional<Child> SpareCopies::take(const std::shared_ptr<ForkServer>& server) {
  const std::scoped_lock lock(mutex_);
  // A spare says nothing, so any event on its channel is its end.
  spares_.remove_if([](const Spare& spare) { return spare.copy.channel().has_news(after_ms(0)); });
  const auto found = std::ranges::find(spares_, server, [](const Spare& spare) { return spare.server.lock(); });
  if (found == spares_.end()) return std::nullopt;
  Child copy = std::move(found->copy);
  spares_.erase(found);
  return copy;
}

void SpareCopies::fill(std::shared_ptr<ForkServer> server) {
  maker_.submit([this, server = std::move(server)] {
    std::unique_lock lock(mutex_);
    spares_.remove_if([&](Spare& spare) {
      const bool is_other = spare.server.lock() != server;
      if (is_other) bury(std::move(spare.copy));
      return is_other;
    });
    for (std::size_t count = spares_.size(); count < most_; ++count) {
      lock.unlock();
      std::optional<Child> copy = server->fork(memory_file(""));
      if (!copy) return;
      lock.lock();
      spares_.emplace_back(server, std::move(*copy));
    }
  });
}

}  // namespace opclock
