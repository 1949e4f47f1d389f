#pragma once

#include <sys/types.h>

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "jit/process/channel.hpp"
#include "jit/support/error.hpp"

namespace opclock {

/// The first argument of a copy of this executable that is to play a child's role.
inline constexpr std::string_view child_flag = "--child-role";

/// How a child ended.
struct Ending {
  /// 0 if it exited by itself.
  int signal = 0;
  int exit_status = 0;
  std::size_t peak_bytes = 0;

  /// "Segmentation fault", "exit status 1"
  [[nodiscard]] std::string describe() const;
};

/// Owns a child process and the channel to it. The child is killed when this is destroyed, or when the daemon dies.
class Child {
 public:
  Child(pid_t pid, Channel channel) : pid_(pid), channel_(std::move(channel)) {}
  Child(Child&& other) noexcept : pid_(std::exchange(other.pid_, 0)), channel_(std::move(other.channel_)) {}
  ~Child();

  /// Starts this executable again in one of the roles of child_roles.cpp. Of our environment the child gets
  /// LD_LIBRARY_PATH and `variables`; of our descriptors only `input`, as its standard input.
  static Child spawn(std::string_view role, std::initializer_list<std::string_view> variables = {}, int input = -1);

  [[nodiscard]] const Channel& channel() const { return channel_; }

  /// On a busy core, the child then gets half the time of a process with our own priority.
  void lower_priority() const;
  /// Holds the child, and those it forks, to `cores` of the cores that we may use; 0 means all.
  void limit_cores(unsigned cores) const;

  /// Kills the child, unless it has already ended, and waits for it. Call it once at most.
  Ending end();

 private:
  pid_t pid_;
  Channel channel_;
};

/// Ends a child that has done its work, without waiting the milliseconds that the kernel takes to free its memory.
void bury(Child child);

/// The error of work that was stopped.
inline Error cancelled() { return {"cancelled", "the run was cancelled"}; }

/// How many cores a setting of `cores` comes to on this machine.
unsigned usable_cores(unsigned cores);

/// A child's first message is "ready" and what it has to report, which this returns, or "failed" and the reason,
/// which this throws. `name` is for the operator: "compiler".
Message await_ready(const Channel& channel, std::string_view name);

}  // namespace opclock
