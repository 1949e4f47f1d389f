#include <doctest/doctest.h>

#include <format>
#include <random>
#include <string>
#include <vector>

#include "jit/request/files.hpp"
#include "jit/request/request.hpp"
#include "server/files/file_set.hpp"
#include "server/store/record.hpp"

using namespace opclock;

namespace {

Json with_expr(const char* fields) {
  Json body = Json::parse(fields);
  body["expr"] = "a";
  return body;
}

Request parsed(const char* fields) { return parse_request(with_expr(fields)).value(); }

std::string refusal(const Json& body) {
  const auto request = parse_request(body);
  return request ? "accepted" : request.error().code + ": " + request.error().message;
}

std::string identity(Json body) {
  FileSets sets;
  REQUIRE(separate_files(body, sets));
  return fingerprint(to_json(parse_slim_request(body).value()));
}

}  // namespace

TEST_CASE("a launch size is a number, a string or a list of one") {
  for (const char* fields : {R"({"threads": 128})", R"({"threads": " 128 "})", R"({"threads": [128]})"}) {
    CHECK(launch_size(parsed(fields), "threads") == 128);
    CHECK(parsed(fields).sweep.empty());
    CHECK(to_json(parsed(fields)).at("threads") == 128);
  }
  CHECK(launch_size(parsed(R"({"shared_bytes": 0})"), "shared_bytes") == 0);
  CHECK(to_json(parsed(R"({"threads": null, "cluster": "", "carry": []})")) == to_json(parsed("{}")));
}

TEST_CASE("several launch sizes are swept, with the macros") {
  const auto runs = expand_sweep(parsed(R"({"threads": "64, 128", "cluster": 2, "sweep": {"N": [1, 2]}})"));
  REQUIRE(runs.size() == 4);
  CHECK(launch_size(runs[0], "threads") == 64);
  CHECK(launch_size(runs[1], "threads") == 128);
  CHECK(launch_size(runs[3], "cluster") == 2);
  CHECK_FALSE(launch_size(runs[3], "shared_bytes"));
  CHECK(to_json(parse_request(to_json(runs[3])).value()) == to_json(runs[3]));
  CHECK(to_json(parsed(R"({"cluster": "1..4"})")) == to_json(parsed(R"({"sweep": {"cluster": [1, 2, 3, 4]}})")));
}

TEST_CASE("a launch that no GPU has is refused") {
  for (const char* fields :
       {R"({"threads": 0})", R"({"threads": 1025})", R"({"threads": -32})", R"({"threads": 32.5})",
        R"({"threads": true})", R"({"threads": {}})", R"({"threads": "32x4"})", R"({"threads": [32, 2048]})",
        R"({"cluster": 17})", R"({"shared_bytes": 4294967296})", R"({"sweep": {"threads": ["N"]}})"}) {
    CHECK_MESSAGE(refusal(with_expr(fields)).contains("must be a whole number from"), fields);
  }
  CHECK(refusal(with_expr(R"({"threads": 32, "sweep": {"threads": [64]}})")).contains("both given and swept"));
  for (const char* fields : {R"({"threads": "1,024"})", R"({"shared_bytes": "49,152"})"})
    CHECK(refusal(with_expr(fields)).contains("has a comma"));
  CHECK(expand_sweep(parsed(R"({"threads": "64,128", "shared_bytes": "0,1024"})")).size() == 4);
}

TEST_CASE("carry names operands, each once") {
  for (const char* fields : {R"({"carry": ["i", "j"]})", R"({"carry": "i, j"})", R"({"carry": ["i,j", "i"]})"})
    CHECK(parsed(fields).carry == std::vector<std::string>{"i", "j"});
  CHECK(refusal(with_expr(R"({"carry": "i++"})")).contains("carry must name operands"));
  CHECK(refusal(with_expr(R"({"carry": 3})")).contains("must be an array of strings"));
}

TEST_CASE("a file keeps its text but for line ends and a byte-order mark, and its path has one spelling") {
  const Request request = parsed(R"({"files": {"./lib//f.h": "\ufeffa\r\n\u00a0b\rc \n\n", "empty.h": ""}})");
  CHECK(*request.files.at("lib/f.h") == "a\n\u00a0b\nc \n\n");
  CHECK(request.files.at("empty.h")->empty());
}

TEST_CASE("files that cannot be included are refused with their path") {
  for (const auto& [files, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"({"/lib/f.h": ""})", "must be relative"},
           {R"({"a/../f.h": ""})", "may not have .."},
           {R"({"lib\\f.h": ""})", "backslash"},
           {R"({"f\n.h": ""})", "control character"},
           {R"({"f\".h": ""})", "quote"},
           {R"({"": ""})", "does not name a file"},
           {R"({"lib/": ""})", "does not name a file"},
           {R"({"f.h": "", "./f.h": ""})", R"("f.h" is given twice)"},
           {R"({"a": "", "a.h": "", "a/b.h": ""})", R"("a" is a folder too)"},
           {R"({"f.h": "a\u0000"})", "UTF-16"},
           {R"({"f.h": 1})", "must be its text"},
           {R"({"f.h": {"sha256": "abc"}})", "64 digits"},
           {R"(["f.h"])", "must be an object"}}) {
    CHECK_MESSAGE(refusal({{"expr", "a"}, {"files", Json::parse(files)}}).contains(cause), files);
  }
  CHECK(refusal(with_expr(R"({"flags": ["-Iinclude"]})")).contains("`files`"));
}

TEST_CASE("files past the limits are too large") {
  CHECK(check_files_size(max_files, max_files_bytes));
  CHECK(check_files_size(max_files + 1, 0).error().message.contains("5000 files"));
  const Json body{{"expr", "a"}, {"files", {{"f.h", std::string(max_files_bytes, ' ')}, {"g.h", " "}}}};
  CHECK(refusal(body) == "too_large: a request may have at most 64 MiB of files");
}

TEST_CASE("any path is refused, or becomes one that stays as it is and inside its tree") {
  std::mt19937 random(15);  // NOLINT(bugprone-random-generator-seed)
  int accepted = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string path;
    for (unsigned size = random() % 8; size > 0; --size) path += "ab..//\\ "[random() % 8];
    const auto files = parse_files({{path, ""}});
    if (!files) continue;
    ++accepted;
    const std::string clean = files->begin()->first;
    for (const char* part : {"/../", "/./", "//"}) CHECK_FALSE(std::format("/{}/", clean).contains(part));
    CHECK(parse_files({{clean, ""}}).value().contains(clean));
  }
  CHECK(accepted > 100);
}

TEST_CASE("paths, contents and the launch are part of a run's identity") {
  const std::string first = identity(with_expr(R"({"files": {"f.h": "1\n", "g.h": "2"}})"));
  CHECK(identity(with_expr(R"({"files": {"g.h": "2", "./f.h": "\ufeff1\r\n"}})")) == first);
  CHECK(identity(with_expr(R"({"files": {"f.h": "1\n", "g.h": "3"}})")) != first);
  CHECK(identity(with_expr(R"({"files": {"f.h": "1\n", "h.h": "2"}})")) != first);
  const std::string plain = identity(with_expr("{}"));
  CHECK(identity(with_expr(R"({"files": {}})")) == plain);
  for (const char* fields : {R"({"threads": 2})", R"({"cluster": 2})", R"({"shared_bytes": 2})", R"({"carry": "a"})"})
    CHECK(identity(with_expr(fields)) != plain);
}
