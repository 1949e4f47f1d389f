#include "server/cli/stored_runs.hpp"

#include <algorithm>
#include <cctype>
#include <format>
#include <ranges>
#include <stdexcept>

#include "server/compare/text.hpp"

namespace opclock {

std::vector<std::string> ids_in(const std::string& argument) {
  const std::string text = one_line(argument);
  const std::string list = text.substr(text.find_last_of("/=") + 1);
  std::vector<std::string> ids;
  for (const auto id : std::views::split(list, ',')) ids.emplace_back(id.begin(), id.end());
  const auto is_id = [](const std::string& id) {
    return !id.empty() && std::ranges::all_of(id, [](unsigned char c) { return std::isalnum(c) != 0; });
  };
  if (ids.empty() || !std::ranges::all_of(ids, is_id)) {
    throw std::runtime_error(std::format("\"{}\" is neither a run's id nor its link", text));
  }
  return ids;
}

std::vector<Json> fetch_runs(Client& client, const std::vector<std::string>& arguments, Listings listings) {
  std::vector<Json> runs;
  for (const std::string& argument : arguments) {
    if (argument.contains("batch=")) {
      Json batch = client.get("/batches/" + ids_in(argument)[0], {{"view", "full"}}, listings);
      for (Json& run : batch.at("runs")) runs.push_back(std::move(run));
    } else {
      for (const std::string& id : ids_in(argument)) runs.push_back(client.get("/runs/" + id, {}, listings));
    }
  }
  return runs;
}

}  // namespace opclock
