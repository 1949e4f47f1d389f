#pragma once

#include <CLI/CLI.hpp>

#include "jit/settings.hpp"

namespace opclock {

void add_engine_options(CLI::App& command, EngineSettings& settings);

/// Adds `serve`, `token`, `export` and `import`.
void add_service_commands(CLI::App& app);

}  // namespace opclock
