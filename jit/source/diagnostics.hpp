#pragma once

#include <string_view>
#include <vector>

#include "jit/source/source_text.hpp"
#include "jit/support/error.hpp"

namespace opclock {

inline constexpr std::size_t max_diagnostics = 20;

inline constexpr std::string_view dynamic_shared_advice =
    "Make it dynamic: declare it as `extern __shared__ T name[];`, and give its size in shared_bytes (--shared-bytes)";

/// The errors in a compiler's log, at their places in the user's fields and files. Never empty. One whose place is
/// unknown has no field, and line 0.
std::vector<Diagnostic> errors_in_log(std::string_view log, const SourceText& source);

/// The warnings about the user's own lines, but for those about unused names.
std::vector<Diagnostic> warnings_in_log(std::string_view log, const SourceText& source);

/// A "compile_error" whose message is the first diagnostic. Those without a place are in its message alone.
Error compile_error(std::vector<Diagnostic> diagnostics);

}  // namespace opclock
