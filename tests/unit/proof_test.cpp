// Real kernels that the compiler hollows out, and the proof's verdict on each.
#include <doctest/doctest.h>

#include <algorithm>

#include "jit/measure/builder.hpp"
#include "jit/proof/value_dependence.hpp"
#include "jit/source/headers.hpp"

using namespace opclock;

namespace {

const Tools& tools() {
  static const EngineSettings settings{.cores = 2};
  static CompilerPool compilers(settings, built_in_headers());
  static Disassembler disassembler(settings, compilers.toolkit());
  static const Tools shared{compilers, disassembler, "sm_90", {}};
  return shared;
}

Subject subject_of(const std::string& expr, const std::string& type = "float", const std::string& prelude = "") {
  auto subject = build_subject(tools(), {.expr = expr, .type = type, .prelude = prelude});
  REQUIRE_MESSAGE(subject, subject.error().message);
  return std::move(*subject);
}

/// A plan that links the first operand alone in a chain, and every operand otherwise.
KernelPlan plan_for(const Subject& subject, Shape shape, unsigned chains = 1, unsigned steps = 8) {
  KernelPlan plan{"kernel", shape, chains, steps, 32, subject.yardstick.operand_words, subject.yardstick.result_words};
  if (shape == Shape::direct || shape == Shape::guarded) {
    std::erase_if(plan.operand_words, [](const Word& word) { return word.operand != 0; });
  }
  return plan;
}

Built build_one(const Subject& subject, const KernelPlan& plan, Figure figure = Figure::latency) {
  return build_rounds(tools(), subject, subject.yardstick, {{{figure, {plan}}}}).at(0);
}

std::string flaw_of(const Subject& subject, const KernelPlan& plan, Figure figure = Figure::latency) {
  return build_one(subject, plan, figure).flaw.value_or("");
}

/// The verdict on a sound kernel after `edit` has changed its instructions.
template <class Edit>
std::string flaw_after(const Subject& subject, const KernelPlan& plan, Edit edit) {
  const Built built = build_one(subject, plan);
  REQUIRE_FALSE(built.flaw);
  KernelCode code = *built.kernels[0].code;
  for (Instruction& instruction : code.instructions) edit(instruction);
  const auto loop = find_timed_loop(std::make_shared<KernelCode>(code), loop_options(subject.yardstick, plan));
  REQUIRE(loop);
  return find_flaw(subject.yardstick, plan, Figure::latency, *loop).value_or("");
}

}  // namespace

TEST_SUITE_BEGIN("proof");

TEST_CASE("chains that fold or fuse are rejected, and pass once guarded") {
  for (const char* expr : {"a ^ b", "a >> 1", "a + b", "min(a, b)"}) {
    CAPTURE(expr);
    const Subject subject = subject_of(expr, "int");
    CHECK(flaw_of(subject, plan_for(subject, Shape::direct)).contains("folded, fused or hoisted"));
    CHECK(flaw_of(subject, plan_for(subject, Shape::guarded)) == "");
  }
  const Subject absolute = subject_of("fabsf(a)");
  CHECK(flaw_of(absolute, plan_for(absolute, Shape::direct)).contains("folded, fused or hoisted"));
}

TEST_CASE("hoisted work on an operand is rejected, and stays when pinned") {
  for (const auto& [expr, type] :
       {std::pair{"__fdividef(a, b)", "float"}, {"a / b", "int"}, {"a + __sinf(b)", "float"}}) {
    CAPTURE(expr);
    const Subject subject = subject_of(expr, type);
    CHECK(flaw_of(subject, plan_for(subject, Shape::direct)).contains("folded, fused or hoisted"));
    CHECK(flaw_of(subject, plan_for(subject, Shape::pinned)) == "");
  }
}

TEST_CASE("a chain is refused where values could drift onto or off a slow path") {
  for (const char* expr : {"a / 10.0f", "sinf(a)"}) {
    const Subject subject = subject_of(expr);
    CHECK(flaw_of(subject, plan_for(subject, Shape::direct, 1, 2)).contains("drift"));
  }
}

TEST_CASE("copies whose words overlap give a throughput but no latency") {
  const Subject subject = subject_of("make_float2(a.x * b.x, a.y * b.y)", "float2");
  CHECK(flaw_of(subject, plan_for(subject, Shape::direct)).contains("overlap"));
  CHECK(flaw_of(subject, plan_for(subject, Shape::direct), Figure::throughput) == "");
}

TEST_CASE("a result that is only partly used is rejected") {
  const Subject subject = subject_of("make_float2(a * b, a + b)");
  KernelPlan plan = plan_for(subject, Shape::pinned);
  plan.result_words.pop_back();
  CHECK(flaw_of(subject, plan).contains("folded, fused or hoisted"));
}

TEST_CASE("guards that became branches are rejected") {
  const Subject subject = subject_of("__dp4a(a, b, c)", "int");
  CHECK(flaw_of(subject, plan_for(subject, Shape::guarded)).contains("added branches"));
}

TEST_CASE("spills are rejected") {
  const Subject subject = subject_of("a * b + c", "double");
  KernelPlan plan = plan_for(subject, Shape::independent, 16, 1);
  CHECK(flaw_of(subject, plan, Figure::throughput) == "");
  plan.threads = 1024;
  CHECK(flaw_of(subject, plan, Figure::throughput).contains("spill"));
}

TEST_CASE("groups that merge or sink into the untaken branch are rejected") {
  const Subject subject = subject_of("(a + b) * (c + d)");
  CHECK(flaw_of(subject, plan_for(subject, Shape::independent, 4, 4), Figure::throughput) != "");
}

TEST_CASE("work on the uniform datapath is rejected") {
  const Subject subject = subject_of("a ^ b", "int");
  const auto make_uniform = [](Instruction& instruction) {
    if (instruction.opcode == "LOP3") instruction.info = opcode_info("ULOP3");
  };
  CHECK(flaw_after(subject, plan_for(subject, Shape::guarded), make_uniform).contains("uniform datapath"));
}

TEST_CASE("a link that does not wait for the result is rejected") {
  const Subject subject = subject_of("a * b");
  const auto cut_link = [](Instruction& instruction) {
    if (instruction.opcode == "PRMT") instruction.operands.at(3) = "RZ";
  };
  CHECK(flaw_after(subject, plan_for(subject, Shape::pinned), cut_link).contains("does not wait"));
}

TEST_CASE("links are taken off a pinned latency") {
  const Subject subject = subject_of("a ^ b", "int");
  CHECK(estimate_cycles(
            build_rounds(tools(), subject, subject.yardstick, plan_pinned_latency(subject.yardstick)).at(0)) == 4);
}

TEST_CASE("operands that form an address or bound a loop are not probed") {
  const auto probed = [](const std::string& expr, const std::string& type) {
    const ValueDependence found = value_dependence(subject_of(expr, type, "__device__ float table[8];").yardstick.loop);
    return found.decide_branches & ~found.unsafe;
  };
  CHECK(probed("a / b", "float") == 0b11);
  CHECK(probed("sinf(a)", "float") == 0b1);
  CHECK(probed("a * b", "float") == 0);
  CHECK(probed("sqrtf(a) + table[(int)b] + sqrtf(b)", "float") == 0b01);
  CHECK(probed("float s = sqrtf(a); for (float k = 0; k < b; ++k) s *= 3; return s;", "float") == 0b01);
  CHECK(probed("if (a < 0) __trap(); return sqrtf(a);", "float") == 0);
}

TEST_SUITE_END();
