#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/store/database.hpp"

namespace opclock {

/// What is kept of a token. It has 200 random bits, so a plain hash is enough.
struct TokenRecord {
  std::string name;
  std::string hash;
  std::string created_at;
};

/// Makes a token for `name`, in place of any earlier one.
std::string add_token(Database& database, const std::string& name);
/// False if `name` had none.
bool revoke_token(Database& database, const std::string& name);
std::vector<TokenRecord> list_tokens(Database& database);
std::optional<std::string> token_owner(Database& database, std::string_view token);
/// Adds a token from another database, unless its owner has one here.
void restore_token(Database& database, const TokenRecord& token);

}  // namespace opclock
