#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "jit/settings.hpp"

namespace opclock {

/// Adds an option that takes a positive number.
void add_limit(CLI::App& command, const std::string& name, unsigned& value, const std::string& help);

void add_engine_options(CLI::App& command, EngineSettings& settings);

/// Adds `serve`, `token`, `export` and `import`.
void add_service_commands(CLI::App& app);

}  // namespace opclock
