#pragma once

#include <expected>
#include <string>

#include "jit/compile/toolchain.hpp"
#include "jit/ptx/module.hpp"

namespace opclock {

/// A request after its one pass through the C++ front end.
struct Program {
  Snippet snippet;
  std::string ptx;
  std::string log;
  PtxModule module;
};

std::expected<Program, Error> run_front_end(const Toolchain& tools, const Request& request);

/// The error for code that has no end to time.
Error never_returns();

}  // namespace opclock
