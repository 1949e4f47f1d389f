#pragma once

#include "jit/process/child.hpp"
#include "jit/settings.hpp"
#include "jit/support/error.hpp"

namespace opclock {

/// Why NVRTC or ptxas ended without an answer, in the user's terms.
Error compiler_failure(const EngineSettings& settings, const Ending& ending, bool timed_out);

/// A compile that is killed from outside is started again, up to this many times in all.
inline constexpr int most_attempts = 3;
bool was_killed(const Error& error);

Error out_of_memory(const EngineSettings& settings);
Error output_too_large();

}  // namespace opclock
