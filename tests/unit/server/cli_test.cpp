#include <doctest/doctest.h>

#include <set>
#include <string>
#include <vector>

#include "jit/request/request.hpp"
#include "jit/support/embedded.hpp"
#include "server/cli/request_options.hpp"
#include "server/cli/run_text.hpp"
#include "server/cli/suite.hpp"

using namespace opclock;
using Words = std::vector<std::string>;

namespace {

Json run_with(const char* members) {
  Json run = Json::parse(R"({"status": "measured", "verdict": "verified", "arch": "sm_90", "gpu": {"name": "Big"},
    "request": {"expr": "a / b", "args": ["int a", "int b = oops"]}, "sass": {"instructions": 10},
    "latency": {"cycles": 100.0, "ns": 50.0, "spread": 0.001, "kind": "dependent"},
    "throughput": {"per_cycle_per_sm": 8.0, "per_second": 2.1e12, "spread": 0}})");
  run.merge_patch(Json::parse(members));
  return run;
}

}  // namespace

TEST_CASE("sweep values reach the request as they were typed") {
  const auto requests = make_requests({.expressions = {"F * N"}, .sweeps = {"N= 1, 1.0,-2,010", "F=min(a, b),a"}});
  CHECK(requests.at(0)["sweep"] == Json::parse(R"x({"N": [1, "1.0", -2, "010"], "F": ["min(a, b)", "a"]})x"));
  CHECK_THROWS_WITH(make_requests({.expressions = {"a"}, .sweeps = {"N"}}), doctest::Contains("--sweep N=1,2,4"));
}

TEST_CASE("--agree makes the baseline the reference of the others") {
  const auto requests = make_requests({.expressions = {"a / 2", "a >> 1"}, .ranges = {"a=-1e3,5.5f"}, .agree = true});
  CHECK_FALSE(requests.at(0).contains("accuracy"));
  CHECK(requests.at(1)["accuracy"] == Json::parse(R"({"reference": "a / 2", "over": {"a": [-1000, 5.5]}})"));
  CHECK_THROWS(make_requests({.expressions = {"a"}, .agree = true}));
  CHECK_THROWS_WITH(make_requests({.expressions = {"a"}, .ranges = {"a=0,1"}}), doctest::Contains("needs --reference"));
  for (const char* range : {"a=1", "a=1,2,3", "a=x,1", "a=1,2x", "a=0,inf", "a=,"}) {
    CHECK_THROWS(make_requests({.expressions = {"a"}, .reference = "a", .ranges = {range}}));
  }
}

TEST_CASE("a case that could never fail is refused") {
  for (const char* entry : {R"({"request": {"expr": "a"}, "expcet": {"verdict": "free"}})",
                            R"({"request": {"expr": "a"}, "expect": {"latency.cycles": {"maximum": 4}}})",
                            R"({"request": {"expr": "a"}, "expect": {"latency.cycles": {"max": "4"}}})",
                            R"({"request": {"expr": "a"}, "expect": {"latency.cycles": {}}})",
                            R"({"request": {"expr": "a"}, "expect": "free"})", R"({"name": "nothing"})"}) {
    CHECK_THROWS(parse_case(Json::parse(entry)));
  }
}

TEST_CASE("expectations are values or ranges, and a missing figure meets none") {
  const Case test = parse_case(Json::parse(
      R"({"request": {"expr": "a"}, "expect": {"sass.instructions": 10, "latency.cycles": {"min": 90, "max": 100}}})"));
  CHECK(unmet_expectations(test, run_with("{}")).empty());
  CHECK(unmet_expectations(test, run_with(R"({"latency": {"cycles": 100.5}})")) ==
        Words{"latency.cycles is 100.5, expected min=90, max=100"});
  CHECK(unmet_expectations(test, run_with(R"({"latency": null, "sass": {"instructions": 9}})")).size() == 2);
  CHECK(unmet_expectations(test, run_with(R"({"verdict": "unverified"})")) == Words{"unverified"});
  CHECK(unmet_expectations(test, run_with(R"({"status": "failed", "error": {"message": "No."}})")) ==
        Words{"failed: No."});
}

TEST_CASE("only a change for the worse is a regression") {
  const Json baseline = baseline_of(run_with("{}"));
  const auto found = [&](const char* members) { return regressions(baseline, run_with(members), 2); };
  CHECK(found(R"({"latency": {"cycles": 101.9}, "throughput": {"per_cycle_per_sm": 7.9}})").empty());
  CHECK(found(R"({"latency": {"cycles": 4}, "throughput": {"per_cycle_per_sm": 99}})").empty());
  CHECK(found(R"({"sass": {"instructions": 20}})").empty());
  CHECK(found(R"({"latency": {"cycles": 103}})") == Words{"latency.cycles is 103, was 100"});
  CHECK(found(R"({"throughput": {"per_cycle_per_sm": 7}})").size() == 1);
  CHECK(found(R"({"throughput": null})") == Words{"throughput.per_cycle_per_sm is missing, was 8"});
  CHECK(found(R"({"gpu": {"name": "Small"}})") == Words{"gpu.name is Small, but Big in the baseline"});
  const Json compiled = baseline_of(run_with(R"({"latency": null, "throughput": null})"));
  CHECK(regressions(compiled, run_with(R"({"sass": {"instructions": 11}})"), 2).size() == 1);
}

TEST_CASE("a run's text shows its figures, cases, accuracy and explanations") {
  const Json run = run_with(R"({
    "value_cases": [{"class": "denormal", "operand": "a", "value": "1e-40", "cycles": 510, "ns": 255}],
    "parallelism": [{"warps": 1, "chains": 1, "per_cycle_per_sm": 8}, {"warps": 4, "chains": 2, "per_cycle_per_sm": 64}],
    "accuracy": {"reference": "a >> 1", "exhaustive": true, "inputs": 8, "differing": 2, "differing_share": 0.25,
                 "first_difference": {"operands": {"a": "-1"}, "got": "0", "expected": "-1"}, "nan_mismatches": 0}})");
  const std::string text = figures_text(run) + details_text(run);
  for (const char* part : {"latency      100.0 cycles, 50.00 ns  (spread 0.1%)\n", "8.00 per cycle per SM, 2.1e+12",
                           "510.0 cycles, 255.0 ns for a = 1e-40 (denormal)", "on all 8 inputs", "2 differ (25%)",
                           "first at a=-1: 0, expected -1", "warps  1 chain  2 chains"}) {
    CHECK_MESSAGE(text.contains(part), text);
  }
  CHECK_FALSE(text.contains("NaN"));
}

TEST_CASE("a diagnostic points into the user's own field") {
  CHECK(error_text(run_with(R"({"error": {"message": "It does not compile.",
          "diagnostics": [{"field": "args[1]", "line": 1, "column": 9, "message": "undefined"}]}})")) ==
        "It does not compile.\nargs[1]:1:9: undefined\n  int b = oops\n          ^\n");
}

TEST_CASE("the catalogue is at least 200 ordinary requests, each with its own title") {
  std::set<std::string> titles;
  for (const Json& entry : Json::parse(embedded_file("templates/catalogue.json"))) {
    CAPTURE(entry.dump());
    const auto request = parse_request(entry);
    REQUIRE(request.has_value());
    CHECK(titles.insert(request->title).second);
    REQUIRE(request->tags.size() == 2);
    CHECK(request->tags[0] == "table");
  }
  CHECK(titles.size() >= 200);
}
