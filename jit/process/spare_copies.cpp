#include "jit/process/spare_copies.hpp"

#include <algorithm>

namespace opclock {
namespace {

std::optional<Copy> copy_of(ForkServer& server) {
  Descriptor input = memory_file("");
  std::optional<Child> child = server.fork(input);
  if (!child) return std::nullopt;
  return Copy{std::move(*child), std::move(input)};
}

}  // namespace

void SpareCopies::drop_unusable(const std::shared_ptr<ForkServer>& only) {
  spares_.remove_if([&](Spare& spare) {
    // A spare says nothing, so any event on its channel is its end.
    const bool goes = spare.expiry < after_ms(0) || (only && spare.server.lock() != only) ||
                      spare.copy.child.channel().has_news(after_ms(0));
    if (goes) bury(std::move(spare.copy.child));
    return goes;
  });
}

std::optional<Copy> SpareCopies::take(const std::shared_ptr<ForkServer>& server, bool may_be_spare) {
  std::unique_lock lock(mutex_);
  drop_unusable(nullptr);
  const auto found = std::ranges::find(spares_, server, [](const Spare& spare) { return spare.server.lock(); });
  if (found == spares_.end() || !may_be_spare) {
    lock.unlock();
    return copy_of(*server);
  }
  Copy copy = std::move(found->copy);
  spares_.erase(found);
  return copy;
}

void SpareCopies::fill(std::shared_ptr<ForkServer> server, std::optional<long long> lifetime_ms) {
  maker_.submit([this, server = std::move(server), lifetime_ms] {
    std::unique_lock lock(mutex_);
    drop_unusable(server);
    for (std::size_t count = spares_.size(); count < most_; ++count) {
      lock.unlock();
      std::optional<Copy> copy = copy_of(*server);
      if (!copy) return;
      lock.lock();
      spares_.emplace_back(server, std::move(*copy), after_ms(lifetime_ms.value_or(lifetime_ms_)));
    }
  });
}

}  // namespace opclock
