// Logs as NVRTC 13.0 writes them.
#include "jit/source/diagnostics.hpp"

#include <doctest/doctest.h>

#include <format>
#include <string>

using namespace opclock;

namespace {

/// The prelude starts on line 2.
Error error_for(std::string_view log, std::string_view prelude, std::string_view expr) {
  SourceText source(std::string_view("void opclock_once();\n"));
  source.add_field("prelude", prelude).add("float f() {\n").add_field("expr", expr).add("}\n");
  return compile_error(errors_in_log(log, source));
}

}  // namespace

TEST_SUITE_BEGIN("diagnostics");

TEST_CASE("columns count characters") {
  const std::string line = "/* \u00E9\u2192\u00E9 */ *p = oops;";
  const std::string quoted = std::format(": bad\n  {}\n{:>22}\n", line, '^');
  CHECK(error_for("opclock.cu(2): error" + quoted, line, "a").message == "prelude:1:16: bad");
  CHECK(warnings_in_log("opclock.cu(1): warning #1-D" + quoted, SourceText().add_field("expr", line)).at(0).column ==
        16);
}

TEST_CASE("a function without a body is named as in C++, at its first mention") {
  CHECK(error_for("ptxas fatal   : Unresolved extern function '_ZN1n1mIfEET_S1_'\n",
                  "// A team's helpers.\nnamespace n { template <class T> T m(T); }", "n::m(a)")
            .message == "prelude:2:36: Unresolved extern function 'float n::m<float>(float)'");
}

TEST_CASE("an error in inline PTX is placed where there is no doubt") {
  const std::string log =
      "ptxas application ptx input, line 30; error   : Arguments mismatch for instruction 'add'\n"
      "ptxas fatal   : Ptx assembly aborted due to errors\n";
  CHECK(error_for(log, "int add;", "int x;\nasm(\"add.f32 %0;\");").message ==
        "expr:2:6: Arguments mismatch for instruction 'add'");
  const Error either = error_for(log, "", R"(asm("add.f32 %0;"); asm("add.s32 %0, %0, 1;");)");
  CHECK(either.message == "Arguments mismatch for instruction 'add'");
  CHECK(either.diagnostics.empty());
}

TEST_CASE("errors about the whole kernel have no place, and none is lost") {
  const Error error = error_for(
      "ptxas error   : Entry function 'opclock_once' uses too much shared data (0x61a80 bytes, 0xc000 max)\n"
      "ptxas error   : File uses too much global constant data\n",
      "__shared__ float s[100000];", "s[i]");
  CHECK(error.message.starts_with("the static __shared__ data (400000 bytes) is more than"));
  CHECK(error.message.ends_with("\nFile uses too much global constant data"));
  CHECK(error.diagnostics.empty());
}

TEST_CASE("a name that would grow without bound stays mangled") {
  std::string name = "_Z1f1A1BIS_S_E";
  for (const char level : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    name += std::format("S0_IS{0}_S{0}_E", level);
  CHECK(error_for("ptxas fatal   : Unresolved extern function '" + name + "'\n", "", "a").message.contains(name));
}

TEST_SUITE_END();
