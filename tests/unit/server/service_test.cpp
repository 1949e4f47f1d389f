#include <doctest/doctest.h>

#include <filesystem>
#include <random>
#include <set>

#include "jit/support/embedded.hpp"
#include "server/http/routes.hpp"
#include "server/store/history.hpp"
#include "server/store/ids.hpp"
#include "server/store/run_queue.hpp"
#include "server/store/schema.hpp"
#include "server/store/search_text.hpp"
#include "server/store/tokens.hpp"

namespace opclock {
namespace {

struct TemporaryStore {
  StoreSettings settings{std::filesystem::temp_directory_path() / ("opclock-" + random_id())};
  Database database{settings};
  ~TemporaryStore() { std::filesystem::remove_all(settings.data); }

  std::string accept(const std::string& expr) {
    RunRecord run{.id = random_id(), .batch = "batch", .author = "ada", .request = {{"expr", expr}}};
    accept_runs(database, {&run, 1}, {});
    return run.id;
  }
};

TEST_CASE_FIXTURE(TemporaryStore, "a migration keeps the runs, and is applied whole or not at all") {
  const std::string id = accept("a / b");
  std::vector<SchemaStep> steps(schema_steps().begin(), schema_steps().end());
  steps.push_back({.both = "ALTER TABLE runs ADD COLUMN stars BIGINT NOT NULL DEFAULT 3"});
  steps.push_back({.sqlite = "NO SUCH STATEMENT"});
  CHECK_THROWS_AS(migrate(database, steps), StoreError);
  CHECK_THROWS_AS(database.read("SELECT stars FROM runs"), StoreError);

  steps.pop_back();
  migrate(database, steps);
  migrate(database, steps);
  CHECK(database.read("SELECT id, stars FROM runs") == Rows{{id, "3"}});
  CHECK_THROWS_WITH(Database{settings}, doctest::Contains("upgrade opclock"));
}

TEST_CASE_FIXTURE(TemporaryStore, "only the newest claim on a run counts") {
  const std::string id = accept("a");
  const RunClaim expired = claim_run(database, false, {""}, -1).value();
  CHECK_FALSE(claim_run(database, false, {""}, 60'000));
  CHECK(release_abandoned(database, false) == 1);
  const RunClaim fresh = claim_run(database, false, {""}, 60'000).value();
  CHECK(release_abandoned(database, false) == 0);

  CHECK(renew_claims(database, {expired, fresh}, 60'000) == std::set{fresh.ticket});
  release_run(database, expired, "");
  CHECK_FALSE(finish_run(database, expired, make_ending("failed", Json::object(), nullptr)));
  CHECK(finish_run(database, fresh, make_ending("measured", Json::object(), nullptr)));
  CHECK_FALSE(finish_run(database, fresh, make_ending("failed", Json::object(), nullptr)));
  CHECK(read_run(database, id, Detail::summary)->ending.status == "measured");
}

TEST_CASE_FIXTURE(TemporaryStore, "a search finds exactly the runs that have the text") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto text = [&](std::size_t length) {
    const std::vector<std::string> letters{"a", "b", "%", "_", "\\", "\"", "*", "'", "é"};
    std::string result;
    while (length-- > 0) result += letters[random() % letters.size()];
    return result;
  };
  std::vector<std::pair<std::string, std::string>> runs;
  for (int i = 0; i < 100; ++i) {
    const std::string expr = text(30);
    runs.emplace(runs.begin(), accept(expr), expr);
  }
  for (int i = 0; i < 300; ++i) {
    const std::string word = text(1 + i % 4);
    std::vector<std::string> expected;
    for (const auto& [id, expr] : runs) {
      if (expr.contains(word)) expected.push_back(id);
    }
    CAPTURE(word);
    CHECK(list_runs(database, {.words = word, .limit = 100}).ids == expected);
  }
}

TEST_CASE_FIXTURE(TemporaryStore, "a session ends with its time, and a token has at most a hundred") {
  add_token(database, "ada", "secret");
  const std::string old = open_session(database, "secret");
  CHECK(session_owner(database, old) == "ada");
  database.change("UPDATE sessions SET ends_at = ends_at - $1", {std::chrono::milliseconds(session_lifetime).count()});
  CHECK_FALSE(session_owner(database, old));

  std::string newest;
  for (int i = 0; i < 120; ++i) newest = open_session(database, "secret");
  CHECK(session_owner(database, newest) == "ada");
  CHECK(database.read("SELECT count(*) FROM sessions") == Rows{{"100"}});
}

TEST_CASE("the OpenAPI document has every route, with its parameters and its need for a token") {
  const Json document = Json::parse(embedded_file("server/http/openapi.json"));
  std::set<std::string> documented;
  for (const auto& [path, methods] : document["paths"].items()) {
    for (const auto& [method, operation] : methods.items()) {
      std::string line =
          method + " " + translate(path, {{"{id}", ":id"}}) + (operation.contains("security") ? " open" : "");
      for (Json parameter : operation.value("parameters", Json::array())) {
        if (parameter.contains("$ref")) parameter = document[Json::json_pointer(parameter.value("$ref", "").substr(1))];
        if (parameter["in"] == "query") line += " " + parameter.value("name", "");
      }
      documented.insert(line);
    }
  }
  for (const auto& routes : {submit_routes(), history_routes(), file_routes(), daemon_routes()}) {
    for (const Route& route : routes) {
      std::string line = searchable(route.method) + " " + std::string(route.path);
      if (route.access != Route::Access::member) line += " open";
      for (const std::string_view parameter : route.parameters) line.append(" ").append(parameter);
      CHECK_MESSAGE(documented.erase(line) == 1, line);
    }
  }
  CHECK(documented.empty());
}

}  // namespace
}  // namespace opclock
