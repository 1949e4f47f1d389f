#include <doctest/doctest.h>

#include <format>
#include <random>

#include "jit/ptx/global_data.hpp"
#include "jit/ptx/statements.hpp"

using namespace opclock;

namespace {

Pieces text(std::string ptx) { return {{Piece::Kind::text, {std::move(ptx)}}}; }

}  // namespace

TEST_SUITE_BEGIN("ptx statements");

TEST_CASE("statements are read back as they were written, whatever stands between them") {
  const std::vector<std::string_view> opcodes{"ld.global.u32", "cp.async.bulk.shared::cluster.global", "bar.sync",
                                              "ret"};
  const std::vector<std::string_view> operands{"%r1", "[%rd2+8]", "{%f1, %f2}", "[%rd1, {%r1, %r2}]", "0x10", "_"};
  const std::vector<std::string_view> guards{"", "@%p1", "@!p"};
  const std::vector<std::string_view> between{"", "\n", " { ", "}\n", "\n$L__BB0_1:\n", "\tW: {"};
  std::mt19937 random(14);  // NOLINT(bugprone-random-generator-seed)
  const auto pick = [&](const std::vector<std::string_view>& items) { return items[random() % items.size()]; };
  for (int round = 0; round < 300; ++round) {
    std::vector<Statement> written(random() % 6);
    std::string ptx;
    for (Statement& statement : written) {
      statement = {.guard = pick(guards), .opcode = pick(opcodes)};
      ptx += std::format("{}{} {}\t", pick(between), statement.guard, statement.opcode);
      for (auto count = random() % 4; count > 0; --count)
        ptx += std::format("{}{}", statement.operands.emplace_back(pick(operands)), count > 1 ? ",\n " : "");
      ptx += ';';
    }
    CAPTURE(ptx);
    const std::vector<Statement> read = statements_of(ptx);
    REQUIRE(read.size() == written.size());
    for (std::size_t at = 0; at < read.size(); ++at) {
      CHECK(read[at].guard == written[at].guard);
      CHECK(read[at].opcode == written[at].opcode);
      CHECK(read[at].operands == written[at].operands);
    }
    CHECK(rewrite(ptx, [](const Statement& statement) { return std::string(statement.text); }) == ptx);
  }
}

TEST_CASE("only arrays that the code names move, and an initialised one stays to be copied") {
  const PtxModule module{.head = text(".global .align 4 .b8 g[64];\n.global .align 4 .u32 table[2] = {1, 2};\n"
                                      ".global .align 8 .f64 unused;\n"),
                         .evaluation = text("mov.u64 %rd1, g;\n@%p1 ld.global.u32 %r1, [table+4];\nmov.u64 %g, gg;\n")};
  const GlobalData data = global_data(module);
  REQUIRE(data.arrays.size() == 2);
  CHECK(data.bytes() == 72);
  CHECK(data.is_movable);
  const PtxModule moved = with_movable_arrays(module, data);
  CHECK_FALSE(moved.head[0].value.name.contains("g[64]"));
  CHECK(moved.head[0].value.name.contains("table[2]"));
  CHECK(moved.evaluation[0].value.name.contains("[opclock_arrays+8]; @%p1 ld.global.u32 %r1, [%o_at"));
  CHECK(moved.evaluation[0].value.name.ends_with("\nmov.u64 %g, gg;\n"));
  CHECK(global_data(moved).arrays.empty());
}

TEST_SUITE_END();
