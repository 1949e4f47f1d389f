#include "jit/request/value_list.hpp"

#include <doctest/doctest.h>

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "jit/request/request.hpp"

using namespace opclock;

namespace {

using Strings = std::vector<std::string>;

std::expected<Request, Error> with_range(const Json& range) {
  return parse_request({{"expr", "a"}, {"accuracy", {{"reference", "a"}, {"over", {{"a", range}}}}}});
}

Json stored_range(const Json& range) { return to_json(with_range(range).value())["accuracy"]["over"]["a"]; }

}  // namespace

TEST_SUITE_BEGIN("value lists");

TEST_CASE("any values that are joined with commas split again") {
  const Strings values{"1",
                       "-2.5f",
                       "1'000",
                       "f<2,3>",
                       "V<float, 2>",
                       "V< int, 2 >",
                       "f<2,3>(a)",
                       "A<B<1,2>,3>",
                       "A<1,B<2,3>>",
                       "T<1,2>::type",
                       "P<int,2> const*",
                       "f<(1>2),3>",
                       "min(a, b)",
                       "{1, 2}",
                       "m[1,2]",
                       "\"x,  (y\"",
                       "','",
                       "1<<4",
                       "a << 2",
                       "a>>1",
                       "a<b",
                       "a>b",
                       "a < b",
                       "a > -b",
                       "a<=b",
                       "a>=b",
                       "p->x",
                       "unsigned int"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 3000; ++round) {
    Strings chosen(1 + random() % 5);
    std::string text;
    for (std::string& value : chosen) {
      value = values[random() % values.size()];
      text += (text.empty() ? "" : random() % 2 == 0 ? "," : " , ") + value;
    }
    CAPTURE(text);
    REQUIRE(split_values(text).value() == chosen);
  }
  CHECK(split_values("<,<=,>,>=,<<,>>").value() == Strings{"<", "<=", ">", ">=", "<<", ">>"});
}

TEST_CASE("any text gives values that hold all of it, or a reason") {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  constexpr std::string_view letters = "aa1,,<<>>()'\"=-";
  for (int round = 0; round < 5000; ++round) {
    std::string text(random() % 10, ' ');
    for (char& letter : text) letter = letters[random() % letters.size()];
    const auto values = split_values(text);
    std::string joined;
    for (const std::string& value : values.value_or(Strings())) joined += "," + value;
    REQUIRE((values ? joined == "," + text : values.error().starts_with("has a")));
  }
}

TEST_CASE("a sweep's axis may be one string") {
  const auto sweep = [](const char* axis) { return parse_request({{"expr", "a"}, {"sweep", {{"F", axis}}}}); };
  CHECK(to_json(sweep("f<2,3>, 4,\u00A01.0").value())["sweep"] == Json::parse(R"({"F": ["f<2,3>", 4, "1.0"]})"));
  for (const char* axis : {"2,", ",2", "1, ,2", ""}) CHECK(sweep(axis).error().message == "sweep.F has an empty value");
  CHECK(to_json(sweep("-1..1, 4 .. 5, 1...2, f(1..2)").value())["sweep"]["F"] ==
        Json::parse(R"x([-1, 0, 1, 4, 5, "1...2", "f(1..2)"])x"));
  CHECK(sweep("9223372036854775806..9223372036854775807").value().sweep[0].values.size() == 2);
  CHECK(sweep("3..1").error().message == "sweep.F has the range 3..1, which falls");
  CHECK(sweep("0..9223372036854775807").error().code == "too_large");
  CHECK(sweep("min(a, b").error().message == "sweep.F has a ( that is never closed");
  CHECK(sweep("a], b").error().message == "sweep.F has a ] that closes nothing");
  CHECK(sweep("\"a, b").error().message == "sweep.F has a \" that is never closed");
}

TEST_CASE("a range keeps 64-bit integers exact") {
  std::mt19937_64 random(3);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 1000; ++round) {
    const std::int64_t low = -static_cast<std::int64_t>(random() >> (1 + random() % 16));
    const std::uint64_t high = random() >> random() % 16;
    const Json stored = Json::parse(stored_range({low, high}).dump());
    REQUIRE(stored == stored_range(std::to_string(low) + ", " + std::to_string(high)));
    const AccuracyRequest::Range range = with_range(stored).value().accuracy->over.at(0);
    REQUIRE(static_cast<std::int64_t>(range.low) == low);
    REQUIRE(static_cast<std::uint64_t>(range.high) == high);
  }
  CHECK(stored_range("0x8000'0000'0000'0000, 0xffffffffffffffffull").dump() ==
        R"(["9223372036854775808","18446744073709551615"])");
  CHECK(stored_range("0.1f, 1e18").dump() == "[0.1,1e+18]");
  CHECK(stored_range({-1e300, 1e37}).dump() == "[-1e+300,1e+37]");
}

TEST_CASE("a range that cannot be used is refused") {
  for (const char* range : {"1", "1,2,3", "x,1", "1,2x", "0,inf", "nan,1", ",", "9007199254740993,9007199254740992"}) {
    CHECK(with_range(range).error().message.contains("accuracy.over.a"));
  }
  CHECK(
      parse_request({{"expr", "a"}, {"accuracy", {{"over", {{"a", "0, 1"}}}}}}).error().message.contains("reference"));
}

TEST_SUITE_END();
