#pragma once

#include <vector>

#include "jit/settings.hpp"
#include "jit/support/json.hpp"
#include "server/cli/client.hpp"
#include "server/files/file_set.hpp"

namespace opclock {

/// Where requests are run: by the daemon at `server.url`, or without one by this process.
struct RunnerSettings {
  ServerSettings server;
  EngineSettings engine;
};

/// Runs requests to their end, showing progress. Either way the result is what the API answers to an array: runs in
/// order, each with the `index` of its request. Only a daemon's runs have an id and a link. `files` has the sets that
/// the requests name, but for those that the daemon has already.
std::vector<Json> run_requests(std::vector<Json> requests, const RunnerSettings& settings, const FileSets& files = {});

std::vector<Json> run_here(const std::vector<Json>& requests, EngineSettings settings, const FileSets& files);
std::vector<Json> run_on_server(const std::vector<Json>& requests, const ServerSettings& settings,
                                const FileSets& files);

}  // namespace opclock
