#pragma once

#include <cstddef>
#include <expected>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "jit/source/header_macros.hpp"
#include "jit/source/repairs.hpp"
#include "jit/support/error.hpp"

namespace opclock {

inline constexpr std::size_t max_compiled_bytes = std::size_t{16} << 20;
inline constexpr std::size_t max_log_bytes = std::size_t{256} << 10;

/// A header that opclock brings.
struct SourceFile {
  std::string name;
  std::string text;
  /// Whether it lies in `harness_folder`. The others are on the include path.
  bool is_harness = false;
};

/// The request's files, by their normal relative paths.
using Files = std::map<std::string, std::shared_ptr<const std::string>>;

struct CompileJob {
  std::string source;
  /// NVRTC options, already checked. The pool adds the include folders and --no-cache.
  std::vector<std::string> options;
  std::string arch;
  /// The size of the source's head: the lines that include headers, which are parsed once for all jobs that share them.
  std::size_t head_bytes = 0;
  /// For the head. The rest of the source must define them itself.
  Macros macros;
  Files files;

  [[nodiscard]] std::string_view head() const { return std::string_view(source).substr(0, head_bytes); }
};

/// What NVRTC or ptxas made: PTX or a cubin. An error in the code leaves `output` empty and is described in `log`.
struct Compiled {
  std::string output;
  std::string log;
  /// What was done to the headers.
  Repairs repairs;
};

/// The error is for a compile that did not end by itself: "compile_timeout", "compile_memory", "compile_crash",
/// "compile_killed" (from outside, each time that it was tried) or "cancelled".
using CompileResult = std::expected<Compiled, Error>;

}  // namespace opclock
