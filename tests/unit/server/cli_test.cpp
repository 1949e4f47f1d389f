#include <doctest/doctest.h>

#include <set>
#include <string>
#include <vector>

#include "jit/request/request.hpp"
#include "jit/support/embedded.hpp"
#include "server/cli/baseline.hpp"
#include "server/cli/request_options.hpp"
#include "server/cli/suite.hpp"
#include "server/compare/agreement.hpp"
#include "server/compare/run_text.hpp"
#include "server/compare/sass_text.hpp"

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

std::vector<Json> make_requests(const RequestOptions& options) {
  Checkout checkout;
  return opclock::make_requests(options, checkout);
}

Json stored(const Json& request) { return to_json(parse_request(request).value()); }

}  // namespace

TEST_CASE("sweep values reach the request as they were typed") {
  const auto requests =
      make_requests({.expressions = {"F * N"}, .sweeps = {"N= 1, 1.0,-2,010", "F=min(a, b),f<2,3>", "F=a"}});
  CHECK(stored(requests.at(0))["sweep"] ==
        Json::parse(R"x({"N": [1, "1.0", -2, "010"], "F": ["min(a, b)", "f<2,3>", "a"]})x"));
  CHECK_THROWS_WITH(make_requests({.expressions = {"a"}, .sweeps = {"N"}}), doctest::Contains("--sweep N=1,2,4"));
}

TEST_CASE("--agree makes the baseline the reference of the others") {
  const auto requests = make_requests({.expressions = {"a / 2", "a >> 1"}, .ranges = {"a=-1e3,5.5f"}, .agree = true});
  CHECK_FALSE(requests.at(0).contains("accuracy"));
  CHECK(stored(requests.at(1))["accuracy"] == Json::parse(R"({"reference": "a / 2", "over": {"a": [-1000, 5.5]}})"));
  CHECK_THROWS(make_requests({.expressions = {"a"}, .agree = true}));
  CHECK_THROWS_WITH(make_requests({.expressions = {"a"}, .ranges = {"a=0,1"}}), doctest::Contains("needs --reference"));
}

TEST_CASE("--agree refuses a variant whose reference would not be the baseline") {
  const auto why = [](const Request& baseline, const Request& variant) {
    return why_not_reference({baseline}, {variant}).value_or("");
  };
  CHECK(why({.expr = "a / N", .flags = {"-DN=2"}}, {.expr = "a / N", .flags = {"-DN=3"}}).contains("define N"));
  CHECK(why({.expr = "f(a)", .prelude = "#ifdef FAST"}, {.expr = "f(a)", .prelude = "#ifdef FAST", .flags = {"-DFAST"}})
            .contains("define FAST"));
  CHECK(why({.expr = "M", .flags = {"-DM=K", "-DK=1"}}, {.expr = "a", .flags = {"-DM=K"}}).contains("define K"));
  CHECK(why({.expr = "N", .sweep = {{"N", {"1"}}}}, {.expr = "N", .sweep = {{"N", {"2"}}}}).contains("define N"));
  CHECK(why({.expr = "expf(a)"}, {.expr = "expf(a)", .prelude = "#define expf __expf"}).contains("prelude"));
  CHECK(why({.expr = "a / b", .flags = {"--use_fast_math"}}, {.expr = "a / b"}).contains("against itself"));
  CHECK(why({.expr = "a / b"}, {.expr = "a / b", .flags = {"--use_fast_math"}}).empty());
  CHECK(why({.expr = "a / 3"}, {.expr = "f(a) * K", .prelude = "int f(int);", .flags = {"-DK=2"}}).empty());
  CHECK(why({.expr = "a / N", .flags = {"-DN"}}, {.expr = "a * N", .flags = {"-DN=1"}}).empty());
}

TEST_CASE("a case that could never fail is refused") {
  for (const char* entry :
       {R"({"request": {"expr": "a"}, "expcet": {"verdict": "free"}})",
        R"({"request": {"expr": "a"}, "expect": {"latency.cycles": {"maximum": 4}}})",
        R"({"request": {"expr": "a"}, "expect": {"latency.cycles": {"max": "4"}}})",
        R"({"request": {"expr": "a"}, "expect": {"latency.cycles": {}}})",
        R"({"request": {"expr": "a"}, "expect": "free"})", R"({"request": {"expr": "a"}, "type": "int"})",
        R"({"request": {"expr": "a"}, "verdict": "free"})", R"({"request": {"expr": "a"}, "latency.cycles": "4"})",
        R"({"name": "nothing"})"}) {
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

TEST_CASE("a misspelt or quoted expectation is not met") {
  const auto unmet = [](const Json& expect) { return unmet_expectations({.expect = expect}, run_with("{}")); };
  CHECK(unmet({{"latency.cycels", nullptr}}) == Words{"a run has no member latency.cycels"});
  CHECK(unmet({{"eror.code", nullptr}}) == Words{"a run has no member eror.code"});
  CHECK(unmet({{"latency.cycles", "100"}}).at(0).contains("without quotes"));
}

TEST_CASE("nothing in a baseline is dropped in silence") {
  const Json saved = baseline_of("x", run_with("{}"));
  CHECK(parse_baselines({saved, baseline_of("y", {{"status", "failed"}})}, "base").at("x") == saved);
  CHECK_THROWS_WITH(parse_baselines({saved, saved}, "base"), R"(base, entry 2: an earlier entry is also named "x")");
  for (const auto& [change, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"({"latency": {"cycles": "4"}})", R"(latency.cycles must be a number, not "4")"},
           {R"({"cycles": 4})", R"(no member "cycles")"},
           {R"({"latency": 4})", R"(no member "latency")"},
           {R"({"latency.cycles": 4})", "one object inside another"},
           {R"({"gpu": {"latency": {"cycles": 4}}})", R"(no member "gpu.latency.cycles")"},
           {R"({"latency": null, "throughput": null, "sass": null})", "no figure"},
           {R"({"name": null})", "no name"}}) {
    Json entry = saved;
    entry.merge_patch(Json::parse(change));
    CHECK_THROWS_WITH(parse_baselines({entry}, "base"), doctest::Contains(cause));
  }
}

TEST_CASE("becoming free is a regression, and a free run's error is still compared") {
  const Json free =
      run_with(R"({"verdict": "free", "latency": null, "throughput": null, "accuracy": {"differing": 0}})");
  CHECK(regressions(baseline_of("x", run_with("{}")), free, 2) == Words{"it is now free, but was verified"});
  CHECK(regressions(baseline_of("x", free), free, 2).empty());
  Json worse = free;
  worse["accuracy"]["differing"] = 7;
  CHECK(regressions(baseline_of("x", free), worse, 2) == Words{"accuracy.differing is 7, was 0"});
}

TEST_CASE("only a change for the worse is a regression") {
  const Json baseline = baseline_of("x", run_with("{}"));
  const auto found = [&](const char* members) { return regressions(baseline, run_with(members), 2); };
  CHECK(found(R"({"latency": {"cycles": 101.9}, "throughput": {"per_cycle_per_sm": 7.9}})").empty());
  CHECK(found(R"({"latency": {"cycles": 4}, "throughput": {"per_cycle_per_sm": 99}})").empty());
  CHECK(found(R"({"sass": {"instructions": 20}})").empty());
  CHECK(found(R"({"latency": {"cycles": 103}})") == Words{"latency.cycles is 103, was 100"});
  CHECK(found(R"({"throughput": {"per_cycle_per_sm": 7}})").size() == 1);
  CHECK(found(R"({"throughput": null})") == Words{"throughput.per_cycle_per_sm is missing, was 8"});
  CHECK(found(R"({"gpu": {"name": "Small"}})") == Words{"gpu.name is Small, but Big in the baseline"});
  const Json compiled = baseline_of("x", run_with(R"({"latency": null, "throughput": null})"));
  CHECK(regressions(compiled, run_with(R"({"sass": {"instructions": 11}})"), 2).size() == 1);
}

TEST_CASE("a run's text shows its figures, cases, accuracy and explanations") {
  const Json run = run_with(R"({
    "value_cases": [{"class": "denormal", "operand": "a", "value": "1e-40", "cycles": 510, "ns": 255}],
    "parallelism": [{"warps": 1, "chains": 1, "per_cycle_per_sm": 8}, {"warps": 4, "chains": 2, "per_cycle_per_sm": 64}],
    "accuracy": {"reference": "a >> 1", "exhaustive": true, "inputs": 8, "differing": 2, "differing_share": 0.25,
                 "first_difference": {"operands": {"a": "-1"}, "got": "0", "expected": "-1"}, "nan_mismatches": 0}})");
  const std::string text = facts_text(figure_facts(run)) + facts_text(detail_facts(run));
  for (const char* part : {"latency      100.0 cycles, 50.00 ns  (spread 0.1%)\n", "8.00 per cycle per SM, 2.1e+12",
                           "510.0 cycles, 255.0 ns for a = 1e-40 (denormal)", "on all 8 inputs", "2 differ (25%)",
                           "first at a=-1: 0, expected -1", "warps  1 chain  2 chains"}) {
    CHECK_MESSAGE(text.contains(part), text);
  }
  CHECK_FALSE(text.contains("NaN"));
}

TEST_CASE("a run's text shows margins, outputs, assumed operands and a figure's own listing") {
  const Json run = run_with(R"({"assumed_operands": ["float x", "float s"], "sass": {"text": "F2FP R0, R1"},
    "value": {"result": null, "operands": {"x": "1"}, "outputs": {"s": "0.84", "c": "0.54"}},
    "throughput": {"margin": 0},
    "latency": {"margin": 0.025, "sass": {"text": "F2F R0, R1", "instructions": 1, "opcodes": {"F2F": 1}}}})");
  const std::string text =
      facts_text(request_facts(run)) + facts_text(figure_facts(run)) + facts_text(detail_facts(run));
  for (const char* part : {"ns  (spread 0.1%, margin 2.5%)\n", "margin 0.0%)\n", "assumed      float x, float s\n",
                           "outputs      s=0.84, c=0.54\n",
                           "The latency was timed with other instructions than the run's SASS: 1 F2F.\n"}) {
    CHECK_MESSAGE(text.contains(part), text);
  }
  CHECK(sass_text(run, "plain") ==
        "SASS, 10 instructions:\n  F2FP R0, R1\nSASS that gave the latency, 1 instruction:\n  F2F R0, R1\n");
  CHECK(sass_text(run, "none").empty());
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
