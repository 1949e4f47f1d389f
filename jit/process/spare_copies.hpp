#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "jit/process/fork_server.hpp"
#include "jit/process/work_queue.hpp"

namespace opclock {

/// Copies of fork servers made ahead of need, so that a job waits neither for the fork nor for the copy's first page
/// faults. Thread-safe.
class SpareCopies {
 public:
  explicit SpareCopies(std::size_t most) : most_(most) {}

  /// A spare of this server, if there is one.
  std::optional<Child> take(const std::shared_ptr<ForkServer>& server);

  /// Makes spares of this server in the background, in place of those of others.
  void fill(std::shared_ptr<ForkServer> server);

 private:
  struct Spare {
    std::weak_ptr<ForkServer> server;
    Child copy;
  };

  std::size_t most_;
  std::mutex mutex_;
  std::list<Spare> spares_;
  WorkQueue maker_{1};
};

}  // namespace opclock
