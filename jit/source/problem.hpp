#pragma once

#include <expected>
#include <optional>
#include <string>
#include <vector>

#include "jit/compile/compiler_pool.hpp"
#include "jit/request/request.hpp"
#include "jit/source/source_text.hpp"

namespace opclock {

/// A request as CUDA source: the struct `opclock_problem`, which the kernel templates take.
struct Problem {
  SourceText source;
  /// The operands that exist at run time, in the order of their slots.
  std::vector<std::string> operands;
  std::optional<unsigned> fed;
  std::vector<std::string> options;
  std::optional<unsigned> register_limit;
  bool mentions_shared = false;
  bool has_setup = false;
};

/// How much the source assumes. `quick` is C++17, as for nvcc; it splits structs into members, and leaves textures and
/// the device runtime out of the compiler's built-in header. What fails to compile that way is tried again as `plain`,
/// which is C++20 and does neither.
enum class Dialect : std::uint8_t { quick, plain };

/// The error is a "compile_error" that is clear from the text alone.
std::expected<Problem, Error> make_problem(const Request& request, Dialect dialect);

/// The compiler options of a request without flags.
std::vector<std::string> default_options();

/// The attribute that lets a kernel run with `threads` threads in a block.
std::string launch_bounds(const Problem& problem, unsigned threads);

/// A job for the problem followed by `kernels`.
CompileJob compile_job(const Problem& problem, const SourceText& kernels, const std::string& arch);

}  // namespace opclock
