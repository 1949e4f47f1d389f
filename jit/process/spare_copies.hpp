#pragma once

#include <sys/types.h>

#include <list>
#include <mutex>
#include <optional>

#include "jit/process/fork_server.hpp"
#include "jit/process/work_queue.hpp"

namespace opclock {

/// Copies of a fork server made ahead of need, so that a job waits neither for the fork nor for the copy's first
/// page faults. A spare has seen nothing but its standard input. Thread-safe.
class SpareCopies {
 public:
  SpareCopies(ForkServer& server, std::size_t most) : server_(server), most_(most) {}

  /// A spare whose standard input is the same file as `input`, or else a new copy. All empty files are the same.
  std::optional<Child> take(const Descriptor& input);

  /// Makes a spare for `input` in the background, in place of the oldest if there are enough.
  void replenish(const Descriptor& input);

 private:
  ForkServer& server_;
  std::size_t most_;
  std::mutex mutex_;
  /// Each spare holds its input open, so no other file can get that inode.
  std::list<std::pair<ino_t, Child>> spares_;
  WorkQueue maker_{1};
};

}  // namespace opclock
