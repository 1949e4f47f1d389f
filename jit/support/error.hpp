#pragma once

#include <string>
#include <vector>

namespace opclock {

/// A place in one of the request's own fields: "expr", "prelude", "setup", "args[1]"; or in one of its files, by its
/// path. Lines and columns count from 1.
struct Diagnostic {
  std::string field;
  int line = 0;
  int column = 0;
  std::string message;
};

/// What a user's request or code did wrong. Our own failures are exceptions.
struct Error {
  std::string code;
  std::string message;
  std::vector<Diagnostic> diagnostics;
};

}  // namespace opclock
