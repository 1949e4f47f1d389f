// The proof as a judge: it accepts what ptxas makes of each experiment, and refuses it with one instruction changed.
#include <doctest/doctest.h>

#include <algorithm>

#include "jit/experiments/chained.hpp"
#include "jit/experiments/independent.hpp"
#include "jit/experiments/pinned.hpp"
#include "tests/unit/edited_sass.hpp"
#include "tests/unit/toolchain.hpp"

using namespace opclock;
using namespace opclock::testing;

namespace {

/// Whether `reader` would no longer wait for `maker` if the two exchanged their sources.
bool exchange_cuts(const TimedLoop& loop, NodeId maker, NodeId reader) {
  const auto is_arithmetic = [&](NodeId id) { return loop.instruction(id).info.op_class == OpClass::float32; };
  const RegisterAccess& access = loop.node(maker).access;
  return is_arithmetic(maker) && is_arithmetic(reader) && access.writes.size() == 1 &&
         loop.node(reader).access.writes.size() == 1 &&
         !std::ranges::contains(access.reads, access.writes[0], &RegisterUse::id);
}

std::string with_sources_of(Instruction instruction, const Instruction& other) {
  instruction.operands.resize(1);
  instruction.operands.insert(instruction.operands.end(), other.operands.begin() + 1, other.operands.end());
  return line_of(instruction);
}

std::string with_opcode(Instruction instruction, const std::string& opcode) {
  instruction.opcode = opcode;
  instruction.modifiers.clear();
  return line_of(instruction);
}

/// Puts one experiment's SASS before the proof.
class Trial {
 public:
  Trial(const Toolchain& tools, const Evaluation& evaluation, std::shared_ptr<const Experiment> experiment)
      : evaluation_(evaluation), candidate_(build_candidate(tools, evaluation, std::move(experiment))) {}

  /// Edits each instruction of the work in turn. Returns how many exchanges of sources were among the edits.
  unsigned run() {
    const std::string shape(candidate_.experiment->shape());
    CAPTURE(shape);
    CAPTURE(candidate_.copies());
    if (!candidate_.proof) {
      FAIL_CHECK(candidate_.proof.error());
      return 0;
    }
    for (const TimedLoop& loop : candidate_.loops) {
      const std::vector<NodeId> work = loop.with_role(Role::work);
      REQUIRE_FALSE(work.empty());
      // The editing itself must not be what the proof objects to.
      const Instruction& first = loop.instruction(work.front());
      CHECK(sass().replace(first, line_of(first)).insert_after(first, "NOP").flaw(evaluation_) == "");
      for (const NodeId id : work) {
        if (!loop.node(id).in_subroutine()) edit(loop, id);
      }
    }
    return exchanges_;
  }

 private:
  [[nodiscard]] EditedSass sass() const { return EditedSass(candidate_); }

  void edit(const TimedLoop& loop, NodeId id) {
    const Instruction& instruction = loop.instruction(id);
    CAPTURE(instruction.text);
    CAPTURE(instruction.address);
    CHECK(sass().replace(instruction, "NOP").flaw(evaluation_) != "");
    CHECK(sass().insert_after(instruction, line_of(instruction)).flaw(evaluation_) != "");
    CHECK(sass().insert_after(instruction, "NEWOP").flaw(evaluation_) != "");
    const std::string other = instruction.opcode == "FADD" ? "FMUL" : "FADD";
    CHECK(sass().replace(instruction, with_opcode(instruction, other)).flaw(evaluation_) != "");
    for (const NodeId maker : loop.producers(id)) {
      if (!loop.is(maker, Role::work) || !exchange_cuts(loop, maker, id)) continue;
      const Instruction& earlier = loop.instruction(maker);
      CAPTURE(earlier.text);
      CHECK(sass()
                .replace(instruction, with_sources_of(instruction, earlier))
                .replace(earlier, with_sources_of(earlier, instruction))
                .flaw(evaluation_) != "");
      ++exchanges_;
    }
  }

  const Evaluation& evaluation_;
  Candidate candidate_;
  unsigned exchanges_ = 0;
};

Layout throughput_layout(unsigned chains, unsigned steps) { return {Figure::throughput, 128, {{chains, steps}}}; }

}  // namespace

TEST_SUITE_BEGIN("judge");

TEST_CASE("in every experiment and architecture, one instruction deleted, inserted or swapped is refused") {
  Compilers compilers;
  for (const std::string arch : {"sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"}) {
    CAPTURE(arch);
    const Evaluation evaluation = compilers.evaluation_of({.expr = "fmaf(a, b, c) * a"}, arch);
    const std::vector<unsigned> direct = direct_words(evaluation);
    const std::vector<unsigned> rotating = rotating_words(evaluation);
    REQUIRE(direct.size() == 1);
    REQUIRE(rotating.size() == 3);
    for (const auto& experiment :
         {pinned_copies(latency_layout(2), false), chained_copies(evaluation, latency_layout(2), {direct}),
          chained_copies(evaluation, latency_layout(3), {direct, true}),
          chained_copies(evaluation, throughput_layout(2, 3), {rotating}),
          independent_copies(throughput_layout(2, 2))}) {
      CHECK(Trial(compilers.tools(arch), evaluation, experiment).run() > 0);
    }
  }
}

TEST_CASE("the same holds for work with branches, memory, conversions and several results") {
  Compilers compilers;
  const std::string shared = "__shared__ int table[64];";
  for (const Request& request :
       std::vector<Request>{{.expr = "a / b"},
                            {.expr = "x = __expf(x); y += x;"},
                            {.expr = "__float2half(a)"},
                            {.expr = "a * b + c", .type = "long long"},
                            {.expr = "table[a & 63] + b", .type = "int", .prelude = shared},
                            {.expr = "table[a & 63] = b;", .type = "int", .prelude = shared}}) {
    CAPTURE(request.expr);
    const Evaluation evaluation = compilers.evaluation_of(request);
    for (const auto& experiment :
         {pinned_copies(latency_layout(1), false), pinned_copies({Figure::latency, 32, {{1, 1}}}, false),
          independent_copies(throughput_layout(1, 2))}) {
      Trial(compilers.tools(), evaluation, experiment).run();
    }
  }
}

TEST_CASE("and for barriers, wgmma, carried indexes and gathers") {
  Compilers compilers;
  const std::string array = "__device__ int g[1 << 20];";
  const std::string wgmma =
      R"(asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, 0, 0, 1, 1, 1, 0, 0;"
         "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : "+f"(a), "+f"(b), "+f"(c), "+f"(d));)";
  for (const Request& request :
       std::vector<Request>{{.expr = "a *= b; __syncthreads();"},
                            {.expr = wgmma, .arch = "sm_90a"},
                            {.expr = "int v = g[i]; i = (i + 96) & 0xfffff; return v;",
                             .type = "unsigned",
                             .prelude = array,
                             .carry = {"i"}},
                            {.expr = "g[i]", .args = {"unsigned i = uniform(0, 999999)"}, .prelude = array}}) {
    CAPTURE(request.expr);
    const Evaluation evaluation = compilers.evaluation_of(request, "sm_90a");
    const unsigned chains = evaluation.features().has_wgmma ? 1 : 2;
    for (const auto& experiment :
         {pinned_copies(latency_layout(1), false), independent_copies(throughput_layout(chains, 2))})
      Trial(compilers.tools("sm_90a"), evaluation, experiment).run();
  }
}

TEST_CASE("a change to a subroutine, which all copies share, never passes as the evaluation's own code") {
  Compilers compilers;
  const Evaluation evaluation = compilers.evaluation_of({.expr = "a / b"});
  const Candidate candidate = build_candidate(compilers.tools(), evaluation, pinned_copies(latency_layout(1), false));
  REQUIRE_FALSE(candidate.proof.value().differs);
  const TimedLoop& loop = candidate.loops.back();
  unsigned edits = 0;
  for (const NodeId id : candidate.proof->copy) {
    if (!loop.node(id).in_subroutine()) continue;
    CAPTURE(loop.instruction(id).text);
    const auto proof = EditedSass(candidate).replace(loop.instruction(id), "NOP").proof(evaluation);
    CHECK((!proof || proof->differs));
    ++edits;
  }
  CHECK(edits > 0);
}

TEST_CASE("a cheap instruction that is no work and no copy's counts as overhead") {
  Compilers compilers;
  const Evaluation evaluation = compilers.evaluation_of({.expr = "a * b"});
  const Candidate candidate =
      build_candidate(compilers.tools(), evaluation, independent_copies(throughput_layout(2, 2)));
  const Instruction& work = candidate.loops.at(0).instruction(candidate.proof.value().copy.at(0));
  for (const std::string line : {"MOV R200, R201", "IADD3 R200, R201, 0x1, RZ"}) {
    CAPTURE(line);
    CHECK(EditedSass(candidate).insert_after(work, line).proof(evaluation).value().overhead.at(0) ==
          candidate.proof->overhead.at(0) + 1);
  }
}

TEST_SUITE_END();
