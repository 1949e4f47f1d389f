#pragma once

#include <string>
#include <vector>

#include "server/cli/client.hpp"

namespace opclock {

/// The daemon that is asked for stored runs when none is named.
inline constexpr const char* default_server = "http://127.0.0.1:8642";

/// The ids in "ID", "ID,ID", or the link of a run or a comparison. Throws, with a message for the user, at other text.
std::vector<std::string> ids_in(const std::string& argument);

/// The whole runs that such arguments, or links to batches, name.
std::vector<Json> fetch_runs(Client& client, const std::vector<std::string>& arguments, Listings listings);

}  // namespace opclock
