// What counts as the work and its results, through the real compilers.
#include <doctest/doctest.h>

#include <algorithm>
#include <format>

#include "tests/unit/toolchain.hpp"

using namespace opclock;
using namespace opclock::testing;

namespace {

bool has_opcode(const Evaluation& evaluation, std::string_view opcode) {
  return std::ranges::any_of(evaluation.reference.work,
                             [&](NodeId id) { return evaluation.reference.loop.instruction(id).opcode == opcode; });
}

}  // namespace

TEST_SUITE_BEGIN("evaluation");

TEST_CASE_FIXTURE(Compilers, "written operands and a last declaration are results") {
  const std::string prelude = "void scale(float& x, float by) { x *= by; }";
  for (const auto& [expr, results] : {std::pair{"__sincosf(x, &s, &c)", 2U},
                                      {"x = __expf(x); y += x;", 2U},
                                      {"scale(a, b);", 1U},
                                      {"a += b; return a * b;", 2U},
                                      {"float p = a * b, q = a + b;", 2U},
                                      {"float r[3] = {a - b, a * b, a + b};", 3U}}) {
    CAPTURE(std::string(expr));
    const Evaluation evaluation = evaluation_of({.expr = expr, .prelude = prelude});
    CHECK(evaluation.reference.computed_results.size() == results);
    CHECK_FALSE(evaluation.reference.is_free);
  }
}

TEST_CASE_FIXTURE(Compilers, "free means no instruction anywhere") {
  CHECK(evaluation_of({.expr = "__float_as_int(a)"}).reference.is_free);
  const Evaluation on_index = evaluation_of({.expr = "__popc(threadIdx.x)"});
  CHECK_FALSE(on_index.reference.is_free);
  CHECK(has_opcode(on_index, "POPC"));
}

TEST_CASE_FIXTURE(Compilers, "an undeclared value is an operand, and a misspelt function an error") {
  CHECK(evaluation_of({.expr = "alpha * x + warpSize"}).snippet().operands == std::vector<std::string>{"alpha", "x"});
  CHECK(build_evaluation(tools(), {.expr = "sqrft(alpha)"}).error().message.contains("sqrft"));
}

TEST_CASE_FIXTURE(Compilers, "an array of halves lies two to a register") {
  const Evaluation evaluation = evaluation_of({.expr = "for (half& x : h) x *= s;", .args = {"half h[8]", "half s"}});
  CHECK(evaluation.module().words_of(0).size() == 4);
  CHECK(evaluation.reference.work.size() == 4);
}

TEST_CASE_FIXTURE(Compilers, "an operand may have 1,024 bytes") {
  const auto request = [](int floats) {
    return Request{.expr = "v[0] * v[255]", .args = {std::format("float v[{}]", floats)}};
  };
  CHECK(evaluation_of(request(256)).reference.used_words == std::vector<unsigned>{0, 255});
  CHECK(build_evaluation(tools(), request(257)).error().message.contains("1,024 bytes"));
}

TEST_SUITE_END();
