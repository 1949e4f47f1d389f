#pragma once

#include <string>

#include "jit/support/json.hpp"

namespace opclock {

// The parts of one run, as text for a terminal. Each is empty if the run has nothing of the kind.

/// What was run and where, and its figures.
std::string figures_text(const Json& run);
/// Value-dependent cases, what bounds it, accuracy, the extra measurements, notes, and the error.
std::string details_text(const Json& run);
/// The message, and each diagnostic with its line of the user's code.
std::string error_text(const Json& run);

std::string sass_text(const Json& run, bool with_subroutines);
/// With stalls, barriers, pipes, meanings and the critical path.
std::string annotated_sass_text(const Json& run);
/// For two entries of a comparison.
std::string sass_diff_text(const Json& baseline, const Json& entry);

}  // namespace opclock
