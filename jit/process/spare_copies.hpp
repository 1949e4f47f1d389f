#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "jit/process/fork_server.hpp"
#include "jit/process/work_queue.hpp"

namespace opclock {

/// A copy of a fork server that waits for its job, and the empty file that is its standard input.
struct Copy {
  Child child;
  Descriptor input;
};

/// Copies of fork servers made ahead of need, so that a job waits neither for the fork nor for the copy's first page
/// faults. Thread-safe.
class SpareCopies {
 public:
  /// A spare that has waited for `lifetime_ms` is not used: it may be about to leave.
  SpareCopies(std::size_t most, long long lifetime_ms) : most_(most), lifetime_ms_(lifetime_ms) {}

  /// A spare of this server if there is one and it `may_be_spare`, or else a new copy. Nothing if the server has ended.
  std::optional<Copy> take(const std::shared_ptr<ForkServer>& server, bool may_be_spare);

  /// Makes spares of this server in the background, in place of those of others.
  void fill(std::shared_ptr<ForkServer> server, std::optional<long long> lifetime_ms = std::nullopt);

 private:
  struct Spare {
    std::weak_ptr<ForkServer> server;
    Copy copy;
    Deadline expiry;
  };

  /// Needs the lock. With `only`, the spares of other servers go too.
  void drop_unusable(const std::shared_ptr<ForkServer>& only);

  std::size_t most_;
  long long lifetime_ms_;
  std::mutex mutex_;
  std::list<Spare> spares_;
  WorkQueue maker_{1};
};

}  // namespace opclock
