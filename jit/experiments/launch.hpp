#pragma once

#include <expected>
#include <optional>
#include <string>

#include "jit/ptx/features.hpp"
#include "jit/ptx/front_end.hpp"

namespace opclock {

struct Evaluation;

/// How the code is launched: as the request says, and otherwise so that it neither hangs nor times something else.
struct LaunchShape {
  unsigned threads = 32;
  unsigned cluster = 1;
  /// Throughput is for an SM full of such blocks. Otherwise it is for one block of the experiment's own size.
  bool same_blocks = false;
  /// Neither the request nor the code says what size the block must have.
  bool is_guess = false;
  std::optional<unsigned> shared_bytes;
};

/// A program, with what it is to be assembled for and launched with.
struct LaunchedProgram : Program {
  Features features;
  LaunchShape launch;
  std::string arch;
};

/// `arch` gains its suffix if the request leaves it open and the code needs that. The error is a "cannot_launch".
std::expected<LaunchedProgram, Error> choose_launch(Program program, const Request& request, std::string arch);

/// As given; or, for code with an `extern __shared__` array, all that the static data leaves.
unsigned dynamic_shared_bytes(const Evaluation& evaluation);

/// What the SASS and the size of the data show to be amiss with the launch.
std::optional<Error> launch_error(const Request& request, const Evaluation& evaluation);

}  // namespace opclock
