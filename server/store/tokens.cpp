#include "server/store/tokens.hpp"

#include "server/store/ids.hpp"

namespace opclock {

std::string add_token(Database& database, const std::string& name) {
  std::string token = "opc_" + random_id(40);
  database.change("INSERT INTO tokens VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET hash = $2, created_at = $3",
                  {name, sha256(token), utc_now()});
  database.flush();
  return token;
}

bool revoke_token(Database& database, const std::string& name) {
  const bool found = !database.change("DELETE FROM tokens WHERE name = $1 RETURNING name", {name}).empty();
  database.flush();
  return found;
}

std::vector<TokenRecord> list_tokens(Database& database) {
  std::vector<TokenRecord> tokens;
  for (const Row& row : database.read("SELECT name, hash, created_at FROM tokens ORDER BY name")) {
    tokens.push_back({row[0], row[1], row[2]});
  }
  return tokens;
}

std::optional<std::string> token_owner(Database& database, std::string_view token) {
  const Rows rows = database.read("SELECT name FROM tokens WHERE hash = $1", {sha256(token)});
  return rows.empty() ? std::nullopt : std::optional(rows[0][0]);
}

void restore_token(Database& database, const TokenRecord& token) {
  database.change("INSERT INTO tokens VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                  {token.name, token.hash, token.created_at});
}

}  // namespace opclock
