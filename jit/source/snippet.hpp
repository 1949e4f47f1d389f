#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jit/compile/compile_job.hpp"
#include "jit/request/request.hpp"
#include "jit/source/names.hpp"
#include "jit/source/ptx_input.hpp"
#include "jit/source/source_text.hpp"

namespace opclock {

/// A request as CUDA source: the struct `opclock_snippet`, which the kernel templates take.
struct Snippet {
  SourceText source;
  /// As in a CompileJob.
  std::size_t head_bytes = 0;
  Macros macros;
  Files files;
  std::vector<PtxInput> ptx;
  /// The operands that exist at run time, and those of them that nothing declared.
  std::vector<std::string> operands;
  Names assumed;
  /// Names that are used as values. Only the compiler knows whether a header declares them.
  Names unknown_names;
  /// The variables of a last declaration, which are the result: "s, c".
  std::string declared;
  std::optional<unsigned> fed;
  /// A bit for each operand that `carry` names.
  std::uint64_t carried = 0;
  std::vector<std::string> options;
  std::optional<unsigned> register_limit;
  bool mentions_shared = false;
  bool has_setup = false;
};

/// How much the source assumes. `quick` is C++17, as for nvcc; it splits structs into members, and unless the prelude
/// includes libraries, it leaves textures and the device runtime out of the compiler's built-in header. `unsplit` is
/// for structs that cannot be split, and `plain` for whatever else fails to compile: it is C++20, and does neither.
enum class Dialect : std::uint8_t { quick, unsplit, plain };

/// Undeclared single letters are operands, and so are the `assumed` names. The error is a "compile_error" that is clear
/// from the text alone.
std::expected<Snippet, Error> make_snippet(const Request& request, Dialect dialect, const Names& assumed = {});

/// The error if `feed` or `carry` names what is neither an operand nor one of the `pending` names.
std::optional<Error> missing_operand(const Request& request, const Snippet& snippet, const Names& pending = {});

/// The unknown names that a failed compile shows to be undeclared.
Names names_to_assume(const Snippet& snippet, std::string_view log);

/// The registers that a thread may use in a block of `threads`.
unsigned register_budget(const Snippet& snippet, unsigned threads);

}  // namespace opclock
