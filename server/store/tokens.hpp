#pragma once

#include <chrono>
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

std::string new_token();
/// Makes it the token of `name`, and revokes any earlier one.
void add_token(Database& database, const std::string& name, std::string_view token);
/// False if `name` had none.
bool revoke_token(Database& database, const std::string& name);
std::vector<TokenRecord> list_tokens(Database& database);
std::optional<std::string> token_owner(Database& database, std::string_view token);

/// The hashes of revoked tokens are kept for good, so that no archive brings one back.
std::vector<std::string> revoked_hashes(Database& database);
/// False if no token in use had that hash.
bool revoke_hash(Database& database, const std::string& hash);
/// Adds a token from another database. False if it was revoked, or its owner has one here.
bool restore_token(Database& database, const TokenRecord& token);

// A session is a secret that stands for a token in a browser. It ends at sign-out, with its token, or with its time.

inline constexpr std::chrono::seconds session_lifetime = std::chrono::days(30);

std::string open_session(Database& database, std::string_view token);
std::optional<std::string> session_owner(Database& database, std::string_view session);
void close_session(Database& database, std::string_view session);

}  // namespace opclock
