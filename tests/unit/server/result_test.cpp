#include <doctest/doctest.h>

#include <algorithm>

#include "jit/result/json.hpp"
#include "server/compare/text.hpp"
#include "server/http/openapi.hpp"
#include "server/store/record.hpp"

using namespace opclock;

TEST_CASE("a result's JSON has its members in order, with null for what is unknown") {
  const result::Result result{.value = result::Value{.operands = {{"b", "1"}, {"a", "2"}}},
                              .value_cases = {{{"zero", "a", "0", 4, 2}}}};
  const Json json = to_json(result);
  CHECK(json.at("latency").is_null());
  CHECK(json.at("value").dump() == R"({"result":null,"operands":{"b":"1","a":"2"},"outputs":{}})");
  CHECK(json.at("value_cases").dump() == R"([{"class":"zero","operand":"a","value":"0","cycles":4.0,"ns":2.0}])");
  CHECK_FALSE(to_json(result::Artifacts()).contains("standalone"));
}

TEST_CASE("a summary cuts a figure's own listing down as it does the run's") {
  const result::Sass sass{.text = "F2F R0, R1", .instructions = 1, .opcodes = {{"F2F", 1}}, .listing = {{}}};
  const Json summary =
      Json::parse(summary_text(to_json(result::Result{.latency = result::Latency{.cycles = 17, .sass = sass},
                                                      .throughput = result::Throughput{.sass = sass},
                                                      .sass = sass})));
  for (const char* path : {"sass", "latency.sass", "throughput.sass"}) {
    CHECK(member(summary, path).dump() ==
          R"({"instructions":1,"subroutine_instructions":0,"opcodes":{"F2F":1},"registers":0})");
  }
  CHECK(member(summary, "latency.cycles") == 17);
  CHECK(Json::parse(result_text(Json::object())).at("assumed_operands") == Json::array());
}

TEST_CASE("the schema of a run has every member of the result") {
  const Json run = member(openapi_document(), "components.schemas.Run");
  for (const auto& item : blank_result().items()) CHECK(run.at("properties").contains(item.key()));
  CHECK(std::ranges::contains(run.at("required"), Json("verdict")));
  CHECK_FALSE(std::ranges::contains(run.at("required"), Json("assumed_operands")));
}
