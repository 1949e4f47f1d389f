// The commands that work on the database, with or without a daemon running.

#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <format>
#include <fstream>
#include <iostream>

#include "jit/request/request.hpp"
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

/// The file is replaced only by a whole archive.
std::size_t write_archive_file(Database& database, const std::string& file) {
  const std::string partial = file + ".partial";
  umask(S_IRWXG | S_IRWXO);
  try {
    std::ofstream out(partial, std::ios::binary);
    const std::unique_ptr<std::FILE, Release<std::fclose>> handle(std::fopen(partial.c_str(), "re"));
    if (!out || !handle) throw std::runtime_error(std::format("cannot write {}", file));
    const std::size_t count = write_archive(database, out);
    if (fsync(fileno(handle.get())) != 0) throw std::system_error(errno, std::generic_category(), file);
    std::filesystem::rename(partial, file);
    return count;
  } catch (...) {
    std::remove(partial.c_str());
    throw;
  }
}

}  // namespace

void token_add(const StoreSettings& settings, const std::string& name) {
  const auto request = parse_request({{"expr", "a"}, {"author", name}});
  if (!request) throw std::runtime_error(request.error().message);
  if (request->author != name || name.empty() || name == "anonymous") {
    throw std::runtime_error("a token needs a person's name, with no space around it");
  }
  Database database(settings);
  std::cout << add_token(database, name) << '\n';
  std::cerr << "This is " << name << "'s token. It is stored hashed, and cannot be shown again.\n";
}

void token_list(const StoreSettings& settings) {
  Database database(existing(settings));
  for (const TokenRecord& token : list_tokens(database)) std::cout << token.created_at << "  " << token.name << '\n';
}

void token_revoke(const StoreSettings& settings, const std::string& name) {
  Database database(existing(settings));
  if (!revoke_token(database, name)) throw std::runtime_error(std::format("{} has no token", name));
}

void export_history(const StoreSettings& settings, const std::string& file) {
  Database database(existing(settings));
  std::size_t count = 0;
  if (file == "-") {
    count = write_archive(database, std::cout);
  } else if (std::filesystem::is_other(file) || std::filesystem::is_symlink(file)) {
    std::ofstream out(file, std::ios::binary);
    count = write_archive(database, out);
  } else {
    count = write_archive_file(database, file);
  }
  std::cerr << "Exported " << count << " runs.\n";
}

void import_history(const StoreSettings& settings, const std::string& file) {
  std::ifstream in(file == "-" ? "/dev/stdin" : file, std::ios::binary);
  if (!in) throw std::runtime_error(std::format("cannot read {}", file));
  Database database(settings);
  const Imported imported = read_archive(database, in);
  std::cerr << "Imported " << imported.added << " runs; " << imported.known << " were there already.\n";
}

}  // namespace opclock
