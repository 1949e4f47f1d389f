#include "jit/process/spare_copies.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>

namespace opclock {
namespace {

ino_t identity(const Descriptor& file) {
  struct stat status{};
  checked(fstat(file.get(), &status), "examining a file");
  return status.st_size == 0 ? 0 : status.st_ino;
}

/// A spare says nothing, so any event on its channel is its end.
bool has_ended(const Child& spare) {
  pollfd channel{.fd = spare.channel().descriptor(), .events = POLLIN};
  return poll(&channel, 1, 0) != 0;
}

}  // namespace

std::optional<Child> SpareCopies::take(const Descriptor& input) {
  std::list<std::pair<ino_t, Child>> taken;
  {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(spares_, identity(input), &std::pair<ino_t, Child>::first);
    if (found != spares_.end()) taken.splice(taken.end(), spares_, found);
  }
  if (taken.empty() || has_ended(taken.front().second)) return server_.fork(input);
  return std::move(taken.front().second);
}

void SpareCopies::replenish(const Descriptor& input) {
  if (most_ == 0) return;
  maker_.submit([this, own = Descriptor(checked(fcntl(input.get(), F_DUPFD_CLOEXEC, 0), "keeping a file"))] {
    std::optional<Child> spare = server_.fork(own);
    if (!spare) return;
    // Ended outside the lock.
    std::list<std::pair<ino_t, Child>> oldest;
    const std::scoped_lock lock(mutex_);
    spares_.emplace_back(identity(own), std::move(*spare));
    if (spares_.size() > most_) oldest.splice(oldest.end(), spares_, spares_.begin());
  });
}

}  // namespace opclock
