#pragma once

#include <expected>
#include <future>
#include <string>
#include <vector>

#include "jit/support/error.hpp"
#include "jit/support/job_control.hpp"

namespace opclock {

struct SourceFile {
  std::string name;
  std::string text;
};

struct CompileJob {
  std::string source;
  /// Files that `#include` finds by name, ahead of the toolkit's headers.
  std::vector<SourceFile> headers;
  /// NVRTC options, already checked. The pool adds the toolkit's include folders, --no-cache and the PCH options.
  std::vector<std::string> options;
  std::string arch;
  bool want_ptx = false;
};

/// What NVRTC made of a job. A compile error leaves `cubin` empty and is described in `log`.
struct Compiled {
  std::string cubin;
  std::string ptx;
  std::string log;
};

/// The error is for a compile that did not end by itself: "compile_timeout", "compile_memory", "compile_crash" or
/// "cancelled".
using CompileResult = std::expected<Compiled, Error>;

}  // namespace opclock
