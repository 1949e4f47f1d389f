#include <doctest/doctest.h>

#include <algorithm>
#include <format>
#include <random>
#include <string>
#include <vector>

#include "server/compare/comparison.hpp"
#include "server/compare/export.hpp"
#include "server/compare/markdown.hpp"
#include "server/compare/sass_diff.hpp"
#include "server/compare/text.hpp"

using namespace opclock;

namespace {

Json measured(const std::string& expr, double cycles, double rate, const std::string& sass = "", double spread = 0) {
  return {{"id", expr},
          {"status", "measured"},
          {"verdict", "verified"},
          {"arch", "sm_90"},
          {"gpu", {{"name", "Big"}}},
          {"request", {{"expr", expr}, {"type", "float"}}},
          {"latency", {{"cycles", cycles}, {"ns", cycles / 2}, {"spread", spread}, {"kind", "dependent"}}},
          {"throughput", {{"per_cycle_per_sm", rate}, {"per_second", rate * 100}, {"spread", spread}}},
          {"sass", {{"text", sass.empty() ? "OP_" + expr : sass}, {"instructions", 1}}}};
}

Json without_figures(Json run, const char* status, const Json& verdict) {
  run.update({{"status", status}, {"verdict", verdict}, {"latency", nullptr}, {"throughput", nullptr}});
  return run;
}

Json compare(const std::vector<Json>& runs) { return compare_runs(runs); }

std::string markdown(const std::vector<Json>& runs) { return comparison_markdown(compare_runs(runs), runs); }

bool same(std::string_view a, std::string_view b) { return NormalSass(a).same_code(NormalSass(b)); }

std::size_t common_length(const std::vector<int>& a, const std::vector<int>& b) {
  std::vector<std::size_t> row(b.size() + 1);
  for (const int x : a) {
    const auto above = row;
    for (std::size_t j = 0; j < b.size(); ++j) row[j + 1] = x == b[j] ? above[j] + 1 : std::max(above[j + 1], row[j]);
  }
  return row.back();
}

/// Checks that the diff of two random listings leads from one to the other.
void check_random_diff(std::mt19937& random, std::size_t least_lines, std::size_t most_lines, bool is_shortest) {
  const unsigned opcodes = 1 + random() % 12;
  std::vector<int> ops[2];
  std::string text[2];
  for (const int side : {0, 1}) {
    ops[side].resize(least_lines + random() % (most_lines - least_lines));
    for (int& op : ops[side]) {
      op = static_cast<int>(random() % opcodes);
      text[side] += std::format("OP{} R{}, UR{}\n", op, random() % 200, random() % 60);
    }
  }
  std::size_t left = 0;
  std::size_t right = 0;
  std::vector<int> kept[2];
  for (const Hunk& hunk : NormalSass(text[0]).diff_to(NormalSass(text[1]))) {
    for (std::size_t line = 0; line < hunk.lines && hunk.op == Hunk::Op::same; ++line) {
      kept[0].push_back(ops[0].at(left + line));
      kept[1].push_back(ops[1].at(right + line));
    }
    left += hunk.op == Hunk::Op::added ? 0 : hunk.lines;
    right += hunk.op == Hunk::Op::removed ? 0 : hunk.lines;
  }
  CHECK(left == ops[0].size());
  CHECK(right == ops[1].size());
  CHECK(kept[0] == kept[1]);
  if (is_shortest) CHECK(kept[0].size() == common_length(ops[0], ops[1]));
}

}  // namespace

TEST_CASE("latency and throughput each have a winner, with ratios to the baseline") {
  const Json result = compare({measured("x", 40, 16), measured("y", 10, 8)});
  CHECK(member(result, "winners.latency.runs") == Json{1});
  CHECK(member(result, "winners.latency.message") == "y wins: 4.00x as fast as x");
  CHECK(member(result, "winners.throughput.runs") == Json{0});
  CHECK(member(result["runs"][0], "latency.standing") == "baseline");
  CHECK(member(result["runs"][1], "latency.ratio") == 0.25);
  CHECK(member(result["runs"][1], "latency.standing") == "faster");
  CHECK(member(result["runs"][1], "throughput.ratio") == 0.5);
  CHECK(member(result["runs"][1], "throughput.standing") == "slower");
}

TEST_CASE("a difference within the spread, the margin or one percent is not clear") {
  const auto outcome = [](double cycles, double spread) {
    return text_at(compare({measured("x", 100, 1, "", spread), measured("y", cycles, 1, "", spread)}),
                   "winners.latency.outcome");
  };
  CHECK(outcome(100.9, 0) == "no_clear_difference");
  CHECK(outcome(103, 0) == "winner");
  CHECK(outcome(103, 0.02) == "no_clear_difference");
  Json pinned = measured("pinned", 5, 1);
  pinned["latency"]["margin"] = 0.2;
  CHECK(member(compare({measured("x", 4.2, 1), pinned}), "winners.latency.outcome") == "no_clear_difference");
  CHECK(member(compare({measured("x", 3.8, 1), pinned}), "winners.latency.outcome") == "winner");
  const Json shared = compare({measured("x", 50, 1), measured("y", 4, 1), measured("z", 4.01, 1)});
  CHECK(member(shared, "winners.latency.message") == "y and z lead, with no clear difference");
}

TEST_CASE("the same code is named as such, unless the figures differ") {
  const Json base = measured("x", 100, 4, "FMUL R0, R1, R2");
  CHECK(member(compare({base, measured("y", 100, 4, "FMUL R5, R7, R3")}), "winners.latency.outcome") == "same_code");
  const Json other_values = compare({base, measured("y", 680, 4, "FMUL R5, R7, R3")});
  CHECK(member(other_values, "winners.latency.outcome") == "winner");
  CHECK(other_values["runs"][1]["same_code"] == true);

  const Json compiled = without_figures(base, "compiled", "verified");
  CHECK(member(compare({compiled, compiled}), "winners.throughput.outcome") == "same_code");
  Json elsewhere = compiled;
  elsewhere["arch"] = "sm_80";
  CHECK(member(compare({compiled, elsewhere}), "winners.throughput.outcome") == "unknown");
}

TEST_CASE("free runs win, and runs without a figure take no part") {
  const Json free = without_figures(measured("f", 0, 0), "measured", "free");
  const Json failed{{"title", "bad"}, {"status", "failed"}, {"error", {{"code", "compile_error"}}}};
  const Json result = compare({measured("x", 4, 128), free, failed});
  CHECK(member(result, "winners.throughput.message") == "f wins: it is free (failed: bad)");
  CHECK(member(result["runs"][1], "throughput.ratio").is_null());
  CHECK(result["runs"][2]["latency"].is_null());
  CHECK(result["runs"][2]["diff"].is_null());
  CHECK_FALSE(result["differences"].dump().contains("gpu"));
  CHECK(member(compare({failed, measured("x", 4, 128)}), "winners.latency.outcome") == "unknown");
  CHECK(markdown({free, failed}).contains("failed: compile\\_error"));
}

TEST_CASE("a finding names the runs that have no figure, and why") {
  const auto finding = [](const std::vector<Json>& runs) { return text_at(compare(runs), "winners.latency.message"); };
  const Json x = measured("x", 4, 128);
  const auto y = [](const char* status, const Json& verdict) {
    return without_figures(measured("y", 0, 0), status, verdict);
  };
  CHECK(finding({x, y("compiled", "verified")}) == "only x has a figure (not measured: y)");
  CHECK(finding({x, y("measured", "unverified")}) == "only x has a figure (unverified: y)");
  CHECK(finding({x, y("measured", "verified")}) == "only x has a figure (no figure: y)");
  CHECK(finding({x, y("failed", "free")}) == "only x has a figure (failed: y)");
  CHECK(finding({x, y("running", "free")}) == "only x has a figure (not finished: y)");
  CHECK(finding({without_figures(x, "failed", nullptr), y("cancelled", nullptr)}) ==
        "no run has a figure (cancelled: y; failed: x)");
  CHECK(finding({x, without_figures(measured("y", 0, 0, "OP_x"), "failed", "verified")}) ==
        "only x has a figure (failed: y)");

  Json late = measured("y", 2, 1);
  late.merge_patch({{"status", "failed"}, {"gpu", {{"name", "Small"}}}, {"latency", {{"ns", 4}}}});
  CHECK(finding({x, late}) == "x wins: 2.00x as fast as y (failed after being timed: y)");
  CHECK(hardware_of(std::vector<Json>{{{"status", "failed"}, {"arch", "sm_90"}}}).empty());
}

TEST_CASE("a figure with its own listing is compared by that, and has its margin beside it") {
  const Json base = measured("x", 17, 16, "F2FP R0, R1");
  Json other = measured("y", 17, 16, "F2FP R0, R1");
  other["latency"]["margin"] = 0.02;
  other["latency"]["sass"] = {{"text", "F2F R0, R1"}, {"instructions", 1}, {"opcodes", {{"F2F", 1}}}, {"registers", 2}};
  const Json result = compare({base, other});
  CHECK(member(result, "winners.latency.outcome") == "no_clear_difference");
  CHECK(member(result, "winners.throughput.outcome") == "same_code");
  CHECK(member(result["runs"][1], "latency.standing") == "no_clear_difference");
  CHECK(member(result["runs"][1], "latency.sass") ==
        Json{{"text", "F2F R0, R1"}, {"instructions", 1}, {"registers", 2}});
  for (const char* part : {"| 17.00 | \u00B12.0% |", "| own listing |", "SASS: 1 F2F."})
    CHECK(markdown({base, other}).contains(part));
}

TEST_CASE("a run of the earlier engine is named, with the command that runs it again") {
  Json old = measured("x", 4, 128);
  old.update({{"id", "old1"}, {"url", "http://[::1]:8642/runs/old1"}, {"toolchain", {{"opclock", "0.1.0"}}}});
  Json fresh = old;
  fresh.merge_patch({{"id", "new1"}, {"toolchain", {{"engine", 2}}}});
  const Json waiting{{"id", "later"}, {"status", "queued"}, {"toolchain", nullptr}};
  CHECK(compare({fresh, old, waiting})["earlier_engine"] == Json{"old1"});
  CHECK(markdown({fresh, old})
            .contains(R"(- An earlier engine measured x \[earlier engine\], and today's may answer otherwise. )"
                      "To run it again: `opclock run --server 'http://[::1]:8642' --again old1`\n"));
  CHECK_FALSE(markdown({fresh, fresh}).contains("earlier"));
}

TEST_CASE("Markdown holds all of a run, as text") {
  Json run = measured("x", 4, 128);
  run.merge_patch(Json::parse(R"({"title": "division", "status": "failed",
    "request": {"expr": "float q = numerator_of_the_fraction / denominator_of_the_fraction; // exact\nreturn q;",
                "flags": ["--use_fast_math", "-DSOME_LONG_NAME=12345"], "prelude": "/*\n```\n*/", "setup": "fill();"},
    "value_cases": [{"class": "zero", "operand": "a", "value": "0", "cycles": 285, "ns": 144}],
    "notes": [{"code": "n", "message": "Mind the gap."}], "error": {"code": "e", "message": "It went wrong."}})"));
  for (const std::string& text :
       {runs_markdown({&run, 1}), markdown({run, run}), markdown({measured("y", 8, 8), run})}) {
    for (const char* part : {"denominator_of_the_fraction; // exact\n             return q;\n",
                             "--use_fast_math, -DSOME_LONG_NAME=12345\n", "fill();", "144.0 ns for a = 0 (zero)",
                             "Mind the gap.", "It went wrong.\n````\n"}) {
      CHECK_MESSAGE(text.contains(part), text);
    }
  }
}

TEST_CASE("neither labels nor a failed point split a curve, but another engine does") {
  std::vector<Json> runs(4, measured("x", 1, 1));
  for (int at = 0; at < 4; ++at) runs[at]["request"]["sweep"] = {{"N", {at}}};
  runs[0].merge_patch({{"status", "failed"}, {"gpu", nullptr}, {"latency", nullptr}, {"throughput", nullptr}});
  runs[1].merge_patch({{"title", "odd"}, {"author", "kim"}, {"request", {{"title", "odd"}, {"tags", {"mine"}}}}});
  runs[2]["toolchain"] = {{"opclock", "0.1.0"}, {"engine", 2}};
  CHECK(compare(runs)["curves"].at(0)["points"].size() == 4);
  runs[3]["toolchain"] = {{"opclock", "0.1.0"}};
  CHECK(compare(runs)["curves"].at(0)["points"].size() == 3);
}

TEST_CASE("latencies of different kinds are not ranked") {
  Json store = measured("store", 2, 32);
  store["latency"]["kind"] = "back_to_back";
  const Json result = compare({measured("load", 29, 16), store});
  CHECK(member(result, "winners.latency.outcome") == "unknown");
  CHECK(member(result["runs"][1], "latency.ratio").is_null());
  CHECK(member(result, "winners.throughput.runs") == Json{1});
}

TEST_CASE("different models of GPU are compared by time") {
  Json slow_clock = measured("x", 8, 64);
  slow_clock["gpu"]["name"] = "Small";
  slow_clock["latency"]["ns"] = 10;
  const Json result = compare({measured("x", 10, 64), slow_clock});
  CHECK(result["basis"] == "time");
  CHECK(member(result, "winners.latency.message") == "x [Big] wins: 2.00x as fast as x [Small]");
  CHECK(result["differences"] == Json::parse(R"([{"field": "gpu.name", "values": ["Big", "Small"]}])"));
}

TEST_CASE("a sweep gives a curve along each axis, in numeric order") {
  std::vector<Json> runs;
  for (const char* type : {"int", "float"}) {
    for (const Json& size : {Json("1 << 10"), Json(4), Json("0x20u")}) {
      runs.push_back(measured("x", 1, 1));
      runs.back()["request"]["sweep"] = {{"T", Json::array({type})}, {"N", Json::array({size})}};
    }
  }
  const Json result = compare(runs);
  CHECK(result["runs"][1]["label"] == "x [T=int, N=4]");
  REQUIRE(result["curves"].size() == 5);
  CHECK(result["curves"][0]["points"][1] == Json{{"run", 3}, {"value", "float"}, {"x", nullptr}});
  CHECK(result["curves"][1] == Json::parse(R"({"axis": "N", "label": "x [T=int]", "points": [
    {"run": 1, "value": "4", "x": 4}, {"run": 2, "value": "0x20u", "x": 32}, {"run": 0, "value": "1 << 10", "x": 1024}]})"));
}

TEST_CASE("only the numbering of registers and labels is ignored") {
  CHECK(same("FADD R0, R1.reuse, R2\n@P0 BRA .L1\n.L1:", "FADD R9, R4, R3\n@P2 BRA .L7\n.L7:"));
  CHECK(same("FADD R0, R0, R1\nFMUL R0, R0, R0", "FADD R2, R0, R1\nFMUL R3, R2, R2"));
  CHECK_FALSE(same("FADD R0, R1, R1", "FADD R0, R1, R2"));
  CHECK_FALSE(same("FADD R0, R1, R2\nFMUL R3, R0, R1", "FADD R0, R1, R2\nFMUL R3, R2, R1"));
  CHECK_FALSE(same("FADD R0, R1, RZ", "FADD R0, R1, R2"));
  CHECK_FALSE(same("FADD R0, R1, UR2", "FADD R0, R1, R2"));
  CHECK_FALSE(same("SHF.R.U32.HI R0, RZ, 0x1, R1", "SHF.R.U32.HI R0, RZ, 0x2, R1"));
  CHECK_FALSE(same("I2F.U8 R0, R1.B1", "I2F.U8 R0, R1.B2"));
}

TEST_CASE("the expression's own lines are not paired with a subroutine's") {
  const auto hunks = NormalSass("CALL.REL .L1\n.L1:\nMUFU.RCP R0, R1\nRET").diff_to(NormalSass("MUFU.RCP R0, R1"));
  CHECK_FALSE(std::ranges::contains(hunks, Hunk::Op::same, &Hunk::op));
}

TEST_CASE("a diff is true and shortest, and still true for huge listings") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  for (int round = 0; round < 200; ++round) check_random_diff(random, 0, 200, true);
  check_random_diff(random, 17'000, 18'000, false);
}

TEST_CASE("users' text stays text in every format") {
  const Table table{{{"text"}, {"code", Column::Kind::code}, {"number", Column::Kind::number}},
                    {{"=1+1", "a | b", "-1"}, {" @x,\"y\"", "`<b>`", "2"}, {"\x1b[2J\xC2\x9Bz\n*", "-a", ""}}};
  CHECK(to_csv(table) == "text,code,number\r\n'=1+1,a | b,-1\r\n\"' @x,\"\"y\"\"\",`<b>`,2\r\n\"[2Jz\n*\",'-a,\r\n");
  CHECK(to_markdown(table) ==
        "| text | code | number |\n|---|---|--:|\n| =1+1 | `a \\| b` | -1 |\n| \\@x,\"y\" | \\`\\<b\\>\\` | 2 |\n"
        "| \\[2Jz \\* | `-a` |  |\n");
  CHECK(to_text(table) == "text    code   number\n=1+1    a | b      -1\n@x,\"y\"  `<b>`       2\n[2Jz *  -a\n");
  CHECK(one_line("\xC3\xA9\xC3\xA9\xC3\xA9\xC3\xA9\xC3\xA9\xC3\xA9", 5) == "\xC3\xA9\xC3\xA9...");
}

TEST_CASE("no bytes leave a control character in printable text") {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  constexpr std::string_view bytes = "a \r\n\x1b\x7F\xC2\x9B\xE2\x80\xAE";
  for (int round = 0; round < 5000; ++round) {
    std::string text(random() % 8, ' ');
    for (char& byte : text) byte = bytes[random() % bytes.size()];
    const std::string shown = printable(text);
    REQUIRE(shown.find_first_of("\r\x1b\x7F") == std::string::npos);
    REQUIRE_FALSE(shown.contains("\xC2\x9B"));
    REQUIRE(printable(shown) == shown);
  }
}
