#pragma once

#include <string>

#include "jit/settings.hpp"
#include "server/store/database.hpp"

namespace opclock {

struct ServeSettings {
  std::string host = "127.0.0.1";
  /// 0 picks a free port, which the log names.
  int port = 8642;
  StoreSettings store;
  EngineSettings engine;
  /// Asks for tokens on loopback too, as is needed behind a reverse proxy.
  bool require_tokens = false;
  /// The address that links start with; by default, the one that the caller used. Implies tokens.
  std::string public_url;
  /// This machine's name in the list of GPUs; by default, its host name.
  std::string box;
  /// How many runs may wait in all, and how many of them may be one author's.
  unsigned queue_limit = 10'000;
  unsigned author_queue_limit = 2000;
  /// How long a box may be silent before its runs go to another.
  unsigned lease_ms = 15'000;
};

}  // namespace opclock
