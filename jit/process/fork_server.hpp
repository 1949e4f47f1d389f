#pragma once

#include <mutex>
#include <optional>
#include <utility>

#include "jit/process/child.hpp"

namespace opclock {

/// A child that has paid a slow start-up and now waits in fork_on_request(). Each job goes to a fresh
/// copy of it, so no job can leave anything behind for the next. Thread-safe.
class ForkServer {
 public:
  explicit ForkServer(Child child) : child_(std::move(child)) {}

  /// A copy whose standard input is `input`, or nothing once the server has ended.
  std::optional<Child> fork(const Descriptor& input);

 private:
  std::mutex mutex_;
  Child child_;
};

}  // namespace opclock
