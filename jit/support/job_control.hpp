#pragma once

#include <stop_token>
#include <string>

namespace opclock {

/// How a piece of work waits for a compiler, a disassembler or a GPU.
struct JobControl {
  /// Once stopped, work that has not started is dropped with the error code "cancelled".
  std::stop_token stop;
  /// Background work (a batch) yields to the rest: it starts later, and runs at a lower CPU priority.
  bool background = false;
  /// The run or batch that the work is for. Each gets an even share of the compilers.
  std::string owner;
};

}  // namespace opclock
