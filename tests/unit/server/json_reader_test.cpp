#include "server/input/json_reader.hpp"

#include <doctest/doctest.h>

#include <array>
#include <random>

#include "server/input/slips.hpp"

namespace opclock {
namespace {

Json random_object(std::mt19937& random, int depth) {
  const std::array<Json, 8> leaves{"} {", "// \"é\n", "“ ” ` '", "", -1.5, 7, true, nullptr};
  Json object = Json::object();
  for (std::size_t count = random() % 4; count > 0; --count) {
    const Json value =
        depth > 0 && random() % 2 == 0 ? random_object(random, depth - 1) : leaves[random() % leaves.size()];
    object["m" + std::to_string(count)] = random() % 3 == 0 ? Json::array({value, value}) : value;
  }
  return object;
}

TEST_CASE("objects in a row are read as an array, however they are laid out") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const std::array gaps{"", " ", "\n", "\r\n\r\n", " // {\n", "/* ] */", "\n\xEF\xBB\xBF"};
  for (int round = 0; round < 200; ++round) {
    Json objects = Json::array();
    std::string text;
    for (std::size_t count = 2 + random() % 4; count > 0; --count) {
      objects.push_back(random_object(random, 2));
      text += (random() % 4 == 0 ? Json::array({objects.back()}) : objects.back()).dump(random() % 2 == 0 ? -1 : 2);
      text += gaps[random() % gaps.size()];
    }
    CAPTURE(text);
    CHECK(read_json(text, "It").value() == objects);
  }
  CHECK(read_json("{}", "It")->is_object());
  CHECK(read_json("[{}]", "It")->is_array());
}

TEST_CASE("a damaged text is read just as the parser reads it, or refused in words that are text") {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  const std::array<std::string, 10> pieces{"", "\"", "[", "}", ",", "\xc3", "\\", "/*", "1e999", {"\0", 1}};
  for (int round = 0; round < 2000; ++round) {
    std::string text = "[" + random_object(random, 2).dump(1) + "]";
    text.replace(random() % text.size(), random() % 3, pieces[random() % pieces.size()]);
    CAPTURE(text);
    const Json plain = Json::parse(text, nullptr, false, true);
    if (const auto read = read_json(text, "It"); !read) {
      CHECK(is_text(read.error().message));
      CHECK((!plain.is_structured() || text.contains('\0') || read.error().message.contains("twice")));
    } else if (!plain.is_discarded()) {
      CHECK(*read == plain);
    }
  }
}

TEST_CASE("an error names its place in the whole input") {
  const auto message = [](std::string_view text) { return read_json(text, "It").error().message; };
  CHECK(message("{}\n\n{\"é\": 1} {\"é\": ?}").starts_with("It is not JSON at line 3, column 16. "));
  CHECK(message("{}\n{\n\"a\": \"\xe9\"}").starts_with("It is not UTF-8 at line 3"));
  CHECK(message("{}\n{\"a\": 1,\n\"a\": 2}") == "It has \"a\" twice in one object, at line 3.");
  CHECK(message("{}\n{\"a\": \"\xc3").contains("cut off"));
}

TEST_CASE("the limits hold exactly, and for all the values of an input together") {
  const auto fits = [](std::string_view text) {
    const auto read = read_json(text, "It", {.depth = 2, .members = 2, .values = 4});
    return read || read.error().code != "too_large";
  };
  CHECK(fits("[[]]"));
  CHECK_FALSE(fits("[[[]]]"));
  CHECK(fits(R"({"a": 1, "b": 2})"));
  CHECK_FALSE(fits(R"({"a": 1, "b": 2, "c": 3})"));
  CHECK(fits("{} {} {} {}"));
  CHECK_FALSE(fits("{} {} {} {} {}"));
}

}  // namespace
}  // namespace opclock
