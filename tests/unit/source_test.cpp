// Requests and the code in them, as far as they are read without a compiler.
#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "jit/request/request.hpp"
#include "jit/source/declaration.hpp"
#include "jit/source/headers.hpp"
#include "jit/source/snippet.hpp"

using namespace opclock;

namespace {

using Strings = std::vector<std::string>;

Strings operands_of(const std::string& expr, const std::string& prelude = "") {
  return make_snippet({.expr = expr, .prelude = prelude}, Dialect::quick).value().operands;
}

Error refusal(const char* text) { return parse_request(Json::parse(text)).error(); }

std::string random_text(std::mt19937& random, const Strings& pieces, unsigned most) {
  std::string text;
  for (auto count = random() % most; count > 0; --count) text += pieces[random() % pieces.size()];
  return text;
}

}  // namespace

TEST_SUITE_BEGIN("source");

TEST_CASE("a bad request is refused with its cause") {
  CHECK(refusal(R"({"exp": "a"})").message.contains(R"(did you mean "expr")"));
  CHECK(refusal(R"({"expr": "a", "flag": []})").message.contains(R"(did you mean "flags")"));
  CHECK(refusal(R"({"expr": " \r\n"})").message == "expr is required");
  CHECK(refusal(R"({"expr": "a", "args": "int a"})").message.contains("array of strings"));
  CHECK(refusal(R"({"expr": "a", "arch": "90"})").message.contains("sm_90"));
  CHECK(refusal(R"({"expr": "a", "title": "x\ny"})").message.contains("one line"));
  CHECK(refusal(R"({"expr": "a", "sweep": {"N": ["1 /*"]}})").message.contains("comment"));
  for (const char* flag : {"-I/etc", "-include x", "-Xptxas=-v", "--ftz=maybe", "-D1", "--maxrregcount=8", "-G"}) {
    CHECK(parse_request({{"expr", "a"}, {"flags", {flag}}}).error().message.contains("not allowed"));
  }
  CHECK(parse_request({{"expr", std::string(20'000, 'a')}}).error().code == "too_large");
  const std::vector<int> forty(40);
  CHECK(parse_request({{"expr", "a"}, {"sweep", {{"M", forty}, {"N", forty}}}}).error().code == "too_large");
}

TEST_CASE("flags have one spelling") {
  const Json body{{"expr", "a"},
                  {"flags", {"-use_fast_math", "-ftz=true", "-D N=4", "--define-macro=M", "-std c++17"}}};
  CHECK(parse_request(body).value().flags == Strings{"--use_fast_math", "--ftz=true", "-DN=4", "-DM", "--std=c++17"});
}

TEST_CASE("a sweep gives each combination, and each run's request repeats it") {
  const auto runs = expand_sweep(
      parse_request(Json::parse(R"({"expr": "a", "sweep": {"N": [1, 2.0], "T": ["int", "float"]}})")).value());
  REQUIRE(runs.size() == 4);
  CHECK(to_json(runs[1])["sweep"] == Json::parse(R"({"N": [1], "T": ["float"]})"));
  CHECK(to_json(runs[2])["sweep"] == Json::parse(R"({"N": ["2.0"], "T": ["int"]})"));
}

TEST_CASE("any request that parses reads back unchanged") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const Strings pieces{"a", "N", " ", "\r\n", "\r", "\uFEFF", "\u00A0", "1", ";", "-DX", "\t", "\u00E9"};
  unsigned parsed = 0;
  for (int round = 0; round < 2000; ++round) {
    const auto text = [&] { return random_text(random, pieces, 5); };
    const auto request = parse_request(
        {{"expr", text()}, {"args", {text()}}, {"prelude", text()}, {"title", text()}, {"sweep", {{"N", {text()}}}}});
    if (!request) continue;
    ++parsed;
    CHECK_FALSE(request->expr.contains('\r'));
    CHECK(to_json(parse_request(to_json(*request)).value()) == to_json(*request));
  }
  CHECK(parsed > 200);
}

TEST_CASE("declarations give their name, whatever their type and initialiser") {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  const Strings types{"float",        "const unsigned long long", "const float*",
                      "Pair<int, 2>", "decltype(f(1, 2))",        "ns::T* const"};
  const Strings initialisers{"",         " = 1", " = f<int, 2>(3, 4)", "{1, 2}", "(5)",
                             " = a < b", "[4]",  "[2] = {1, 2}",       " = ';'"};
  const Strings endings{"", ";", " // the divisor", "; /* x, y */"};
  for (int round = 0; round < 500; ++round) {
    const std::string& initialiser = initialisers[random() % initialisers.size()];
    const std::string text = types[random() % types.size()] + " name" + initialiser;
    CAPTURE(text);
    const Declaration declaration = parse_declaration(text + endings[random() % endings.size()], "args[0]").value();
    CHECK(declaration.text == text);
    CHECK(declaration.name == "name");
    CHECK(declaration.is_array == initialiser.starts_with('['));
    CHECK(declaration.has_initialiser == (!initialiser.empty() && initialiser != "[4]"));
  }
  for (const char* text :
       {"unsigned int", "float& a = b", "float a = 1, b = 2", "int a; int b", "= 3", "const n = 3"}) {
    CHECK_FALSE(parse_declaration(text, "args[0]"));
  }
}

TEST_CASE("single letters become operands unless something declares them") {
  CHECK(operands_of("b * a + b") == Strings{"a", "b"});
  CHECK(operands_of("a.x + p->y + n::z + f(c) + 1.f + 'q' /* w */") == Strings{"a", "c", "p"});
  CHECK(operands_of("float s, c; sincosf(a, &s, &c); return s * c;") == Strings{"a"});
  CHECK(operands_of("for (int k = 0; k < n; ++k) a *= b; return a;") == Strings{"a", "b", "n"});
  CHECK(operands_of("auto [p, q] = split(a); return p * q;") == Strings{"a"});
  CHECK(operands_of("[](float x) { return x * x; }(y) + x") == Strings{"x", "y"});
  CHECK(operands_of("t[i] * K + N + A + x",
                    "#define N 4\n__shared__ float t[N];\nconstexpr int K = 2;\nenum { A };\nint f(int x);") ==
        Strings{"i", "x"});
  CHECK(operands_of("T + N", "template <class T, int N> T f(T v) { return v * N; }") == Strings{"N", "T"});
}

TEST_CASE("a prelude up to its last include is the head of the source, however that is typed") {
  const auto head = [](const std::string& prelude, const std::string& expr = "a") {
    const Snippet snippet = make_snippet({.expr = expr, .prelude = prelude}, Dialect::quick).value();
    return snippet.source.text().substr(0, snippet.head_bytes).substr(include_line("opclock.cuh").size());
  };
  for (const char* prelude : {"#include <x.h>", "#include<x.h>", "  #  include\t<x.h>  ", "#include <x.h> // why",
                              "// Mine.\n#pragma once\n\n#include <x.h> /* why\n so */\nint f();"}) {
    CAPTURE(prelude);
    CHECK(head(prelude) == "#include <x.h>\n");
  }
  CHECK(head("#include <x.h>", "half(a)") == "#include <x.h>\n");
  CHECK(head("int f();").empty());
  for (const std::string start : {"#define N 1\n#include <x.h>", "#include NAME",
                                  "#if A\n#include <x.h>\nint g();\n#endif", "namespace n {\n#include <x.h>\n}"}) {
    CHECK(head(start + "\nint f();") == start + '\n');
  }
}

TEST_CASE("only the headers that the code needs are included") {
  CHECK(headers_needed({"a", "sinf"}, {}).empty());
  CHECK(headers_needed({"half", "uint32_t"}, {}) == Strings{"cuda_fp16.h", "stdint.h"});
  CHECK(headers_needed({"half", "M_PI"}, {"half", "M_PI"}).empty());
}

TEST_CASE("any text gives a diagnostic inside it, or source that maps back to it") {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  const Strings pieces{"a",  "b ", "(", ")",        "{",  "}",       ";",      "\n",  "//",     "/*",
                       "*/", "\"", "'", "#define ", "\\", "return ", "float ", "R\"", "\u201C", "#include <x>"};
  for (int round = 0; round < 3000; ++round) {
    const Request request{.expr = "z" + random_text(random, pieces, 6), .prelude = random_text(random, pieces, 6)};
    CAPTURE(request.expr);
    CAPTURE(request.prelude);
    const auto snippet = make_snippet(request, Dialect::quick);
    if (!snippet) {
      const Diagnostic& diagnostic = snippet.error().diagnostics.at(0);
      CHECK(diagnostic.line <=
            1 + std::ranges::count(diagnostic.field == "expr" ? request.expr : request.prelude, '\n'));
      continue;
    }
    const std::string& source = snippet->source.text();
    const auto line =
        2 + std::ranges::count(source.substr(0, source.find("\nz", source.find("opclock_evaluate"))), '\n');
    const FieldLine origin = snippet->source.origin(static_cast<int>(line)).value_or(FieldLine());
    CHECK(origin.field == "expr");
    CHECK(origin.line == 1);
  }
}

TEST_SUITE_END();
