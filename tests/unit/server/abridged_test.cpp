#include "server/compare/abridged.hpp"

#include <doctest/doctest.h>

using namespace opclock;

TEST_CASE("abridging empties the listings at any depth, whatever their strings hold") {
  CHECK(
      without_listings(R"({"sass":{"listing":[{"text":"]\"]\\","wait":[1]},{}],"n":2},"a":{"b":{"listing":[{}]}}})") ==
      R"({"sass":{"listing":[],"n":2},"a":{"b":{"listing":[]}}})");
}

TEST_CASE("abridging keeps what only looks like a listing") {
  for (const char* json : {R"({"expr":"\"listing\":[{}]"})", R"({"listing":[1,2]})", R"({"my_listing":[{}]})", ""})
    CHECK(without_listings(json) == json);
}

TEST_CASE("a text that is cut short stays so when abridged") {
  CHECK(without_listings(R"({"listing":[{"text":"\)") == R"({"listing":[)");
}
