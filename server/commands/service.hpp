#pragma once

#include <string>

#include "jit/engine.hpp"
#include "server/queue/settings.hpp"

namespace opclock {

// The commands below throw std::exception, with a message for the operator, when they fail.

/// Serves until SIGTERM or SIGINT, then finishes the runs under way. Call it before starting any thread.
void serve(const ServeSettings& settings);

/// Prints a new token for `name`, which replaces any earlier one.
void token_add(const StoreSettings& settings, const std::string& name);
void token_list(const StoreSettings& settings);
void token_revoke(const StoreSettings& settings, const std::string& name);

/// Writes every run and token to `file` as JSON lines; "-" is the standard output.
void export_history(const StoreSettings& settings, const std::string& file);
/// Adds what export_history wrote, leaving out runs that are there already; "-" is the standard input.
void import_history(const StoreSettings& settings, const std::string& file);

}  // namespace opclock
