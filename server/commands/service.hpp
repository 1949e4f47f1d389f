#pragma once

#include <filesystem>
#include <string>

#include "jit/engine.hpp"

namespace opclock {

/// Where the runs are kept.
struct StoreSettings {
  /// The folder of the SQLite file; made if missing.
  std::filesystem::path data;
  /// A postgresql:// URL, used instead of `data`.
  std::string database;
};

struct ServeSettings {
  std::string host = "127.0.0.1";
  /// 0 picks a free port, which the log names.
  int port = 8642;
  StoreSettings store;
  EngineSettings engine;
  /// Asks for tokens on loopback too, as is needed behind a reverse proxy.
  bool require_tokens = false;
  /// The address that links start with; by default, the one that the caller used.
  std::string public_url;
  /// This machine's name in the list of GPUs; by default, its host name.
  std::string box;
  /// How many runs may wait in all, and how many of them may be one author's.
  unsigned queue_limit = 10'000;
  unsigned author_queue_limit = 2000;
  /// How long a box may be silent before its runs go to another.
  unsigned lease_ms = 15'000;
};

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
