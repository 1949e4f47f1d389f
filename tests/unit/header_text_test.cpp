// The readers of headers and PTX take any text.
#include <doctest/doctest.h>

#include <algorithm>
#include <format>
#include <random>
#include <string>
#include <vector>

#include "jit/compile/ptx_inliner.hpp"
#include "jit/compile/unused_ptx.hpp"
#include "jit/source/header_macros.hpp"
#include "jit/source/repairs.hpp"

using namespace opclock;

namespace {

std::string random_text(std::mt19937& random, const std::vector<std::string>& pieces) {
  std::string text;
  for (unsigned left = random() % 30; left > 0; --left) text += pieces[random() % pieces.size()] + ' ';
  return text;
}

}  // namespace

TEST_SUITE_BEGIN("header text");

TEST_CASE("a repair of any header, for an error anywhere, keeps the number of every line") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const std::vector<std::string> pieces{"struct A",   "void f",   "(",          ")",         "{",         "}",
                                        ";",          "\n",       ":",          "=",         "<",         ">",
                                        "template <", "operator", "__global__", "\n#if A\n", "\n#else\n", "\n#endif\n",
                                        "namespace",  "\"",       "/*",         "final",     "int x;",    "void g() {"};
  int made = 0;
  for (int round = 0; round < 20'000; ++round) {
    const std::string text = random_text(random, pieces);
    CAPTURE(text);
    const auto lines = std::ranges::count(text, '\n');
    const std::string log =
        std::format("/f.h({}): error: namespace \"std\" has no member \"x\"\n  x\n  {:>{}}\n{}",
                    1 + random() % (lines + 1), '^', 1 + random() % 30, round % 2 == 0 ? "Error limit reached" : "");
    const std::vector<Repair> earlier{{.name = "math.h"}, {.name = "algorithm"}};
    const Repairs repairs = find_repairs(log, {{"/f.h", text}}, {}, earlier, true);
    made += static_cast<int>(repairs.size());
    REQUIRE(std::ranges::count(repaired("/f.h", text, repairs).value_or(text), '\n') == lines);
    REQUIRE(without_kernels(text).value_or(text).size() == text.size());
  }
  CHECK(made > 1000);
}

TEST_CASE("a macro is defined for the first header that reads it, and then hidden from those that have the name") {
  using enum HeaderMacros::Reader;
  HeaderMacros macros(Macros{{"N", "4"}});
  for (const char* text :
       {"template <int N> int f() { return N; }", "// N\nint x = s.N;", "#define F(M, N) M + N", "auto [M, N] = f(N);"})
    CHECK(macros.frame(text, project).before.empty());
  CHECK(macros.frame("int x[N];", toolkit).before.empty());
  CHECK(macros.read().empty());
  CHECK(macros.frame("int x[N];", project).before.contains("#define N 4"));
  CHECK(macros.frame("int x[N];", toolkit).before.contains("#undef N"));
  CHECK(macros.frame("#ifndef N\nconstexpr int N = 1;\n#endif", project).before.contains("#define N 4"));
}

TEST_CASE("PTX keeps just what opclock's kernels reach") {
  const std::string kept =
      ".version 9.0\n.global .u32 own;\n.global .u32 inner = 1;\n.global .u64 outer[1] = {generic(inner)};\n.func "
      "used();\n"
      ".func used()\n{\nld.u64 %rd1, [outer+8];\n}\n.visible .entry opclock_k()\n{\n{\ncall used;\n}\n}\n"
      ".global .b8 map[128];\n.global .b8 opclock_tiling_map[64];\n.section .debug_str\n{\n$L:\n.b8 1,2\n}\n";
  CHECK(without_unused(".global .b8 table[2] = {1, 2};\n" + kept + ".entry theirs()\n{\nld.u8 %r1, [table];\n}\n",
                       "__device__ int own;") == kept);
}

TEST_CASE("any PTX is inlined or refused at one of its lines") {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  const std::vector<std::string> pieces{"ld.param.u8",
                                        "st.param.v2.b32",
                                        "[x]",
                                        "[r+4]",
                                        "[",
                                        "]",
                                        ",",
                                        ";",
                                        ";",
                                        "\n",
                                        "{",
                                        "}",
                                        "@",
                                        "!",
                                        "%p",
                                        "call",
                                        "(",
                                        ")",
                                        "f",
                                        "ret",
                                        ".reg",
                                        ".param",
                                        ".b32",
                                        ".func",
                                        "L:",
                                        "//",
                                        "/*",
                                        "\"",
                                        "="};
  const std::string caller =
      ".address_size 64\n{ // callseq 0\n.param .b32 a;\n.param .b64 b;\ncall (b), f, (a);\n} // callseq 0\n";
  int inlined = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string prelude = std::format(".func (.param .b64 r) f(.param .b32 x) {{ {} }}", random_text(random, pieces));
    CAPTURE(prelude);
    const PtxInput input = take_ptx(prelude);
    REQUIRE(prototype_of(input.items.at(0)).contains(" f("));
    const auto ptx = inline_ptx(caller, {input});
    inlined += ptx ? 1 : 0;
    REQUIRE((ptx ? !ptx->contains("call (b)") : ptx.error().line <= input.line_at(input.text->size())));
  }
  CHECK(inlined > 1000);
}

TEST_SUITE_END();
