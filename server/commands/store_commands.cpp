// The commands that work on the database, with or without a daemon running.

#include <format>
#include <iostream>

#include "jit/request/request.hpp"
#include "server/cli/input_files.hpp"
#include "server/cli/output_files.hpp"
#include "server/cli/terminal.hpp"
#include "server/commands/service.hpp"
#include "server/store/archive.hpp"
#include "server/store/tokens.hpp"

namespace opclock {
namespace {

/// A mistyped folder should not pass for an empty history.
StoreSettings existing(const StoreSettings& settings) {
  if (settings.database.empty() && !std::filesystem::exists(settings.sqlite_file())) {
    throw std::runtime_error(std::format("there is no history in {}", settings.data.string()));
  }
  return settings;
}

}  // namespace

void token_add(const StoreSettings& settings, const std::string& name) {
  const auto request = parse_request({{"expr", "a"}, {"author", name}});
  if (!request) throw std::runtime_error(request.error().message);
  if (request->author != name || name.empty() || name == "anonymous") {
    throw std::runtime_error("a token needs a person's name, with no space around it");
  }
  const OutputFile output("-", settings.files());
  Database database(settings);
  // Printed first, so that a token which nobody has seen does not replace one that works.
  const std::string token = new_token();
  output.write([&](std::ostream& out) { out << token << '\n'; });
  add_token(database, name, token);
  std::cerr << "This is " << name << "'s token. It is stored hashed, and cannot be shown again.\n";
}

void token_list(const StoreSettings& settings) {
  Database database(existing(settings));
  for (const TokenRecord& token : list_tokens(database)) print(token.created_at + "  " + token.name + "\n");
}

void token_revoke(const StoreSettings& settings, const std::string& name) {
  Database database(existing(settings));
  if (!revoke_token(database, name)) throw std::runtime_error(std::format("{} has no token", name));
}

void export_history(const StoreSettings& settings, const std::string& file) {
  const OutputFile output(file, settings.files(), OutputFile::Readers::owner);
  Database database(existing(settings));
  std::size_t count = 0;
  output.write([&](std::ostream& out) { count = write_archive(database, out); });
  std::cerr << "Exported " << count << " runs.\n";
}

void import_history(const StoreSettings& settings, const std::string& file) {
  std::ifstream in = open_input(file);
  Database database(settings);
  database.keep_reserve();
  const Imported imported = read_archive(database, in, input_name(file));
  database.flush();
  std::cerr << "Imported " << imported.added << " runs; " << imported.known << " were there already.\n";
  for (const std::string& name : imported.token_owners) print_error(std::format("Added the token of {}.\n", name));
  if (imported.revoked_tokens > 0)
    std::cerr << "Revoked " << imported.revoked_tokens << " tokens, as the archive has.\n";
}

}  // namespace opclock
