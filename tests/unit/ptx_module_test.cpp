// Cutting the front end's PTX into parts.
#include <doctest/doctest.h>

#include <algorithm>
#include <format>
#include <map>
#include <random>
#include <utility>

#include "jit/ptx/module.hpp"

using namespace opclock;

namespace {

constexpr unsigned f32 = std::to_underlying(protocol::WordType::f32);

std::string mark(const std::string& text) {
  return std::format("\t// begin inline asm\n\t// opclock {}\n\t// end inline asm\n", text);
}

std::string ptx_around(const std::string& evaluation) {
  return ".version 9.0\n.target sm_90\n.address_size 64\n.global .b8 table[2] = {1, 2};\n"
         ".visible .entry opclock_evaluation()\n{\n" +
         evaluation + "\tret;\n}\n.file 1 \"kernel.cu\"\n";
}

std::string text_of(const Pieces& pieces) {
  std::string text;
  for (const Piece& piece : pieces) text += piece.kind == Piece::Kind::text ? piece.value.name : "";
  return text;
}

/// A random evaluation of operands with one word each. Each ends as it began, as a copy of another, or as a sum.
struct RandomEvaluation {
  unsigned operands;
  std::string body;
  std::string code;
  OperandMask constants = 0;
  std::vector<bool> is_read;
  /// What each operand ends as: a word, or from `operands` on a sum.
  std::vector<unsigned> ends;

  explicit RandomEvaluation(std::mt19937& random) : operands(1 + random() % 12), is_read(operands) {
    // The value in each register.
    std::vector<unsigned> values;
    for (unsigned operand = 0; operand < operands; ++operand) {
      const unsigned is_constant = random() % 2;
      constants |= OperandMask{is_constant} << operand;
      body += mark(std::format("in {0} {1} {2} %r{0}", operand, f32, is_constant));
      values.push_back(operand);
    }
    const auto read = [&] {
      const std::size_t source = random() % values.size();
      if (source < operands) is_read[source] = true;
      return source;
    };
    for (auto left = random() % 12; left > 0; --left) {
      const auto next = static_cast<unsigned>(values.size());
      const std::size_t source = read();
      const bool moves = random() % 2 == 0;
      const std::string line = moves ? std::format("mov.b32 \t%r{}, %r{};", next, source)
                                     : std::format("add.f32 \t%r{}, %r{}, %r{};", next, source, read());
      values.push_back(moves ? values[source] : next);
      code += line + "\n";
      body += "\t" + line + (random() % 4 == 0 ? " // { %r0\n\t.loc\t1 2 3\n" : "\n");
    }
    for (unsigned operand = 0; operand < operands; ++operand) {
      const std::size_t source = random() % values.size();
      body += mark(std::format("out {} {} 0 %r{}", operand, f32, source));
      ends.push_back(values[source]);
    }
    body += mark("end");
  }
};

bool points_within(const PtxModule& module) {
  const auto fits = [&](bool is_word, unsigned index) {
    return index < (is_word ? module.words.size() : module.results.size());
  };
  return std::ranges::all_of(module.outputs, [&](const Output& out) { return fits(out.is_word, out.index); }) &&
         std::ranges::all_of(module.evaluation, [&](const Piece& piece) {
           const bool is_input = piece.kind == Piece::Kind::input;
           return (!is_input && piece.kind != Piece::Kind::output) || fits(is_input, piece.index);
         });
}

}  // namespace

TEST_SUITE_BEGIN("ptx");

TEST_CASE("any evaluation keeps its code, and has one result for each new value that it leaves") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 500; ++round) {
    const RandomEvaluation made(random);
    CAPTURE(made.body);
    const PtxModule module = parse_module(ptx_around(made.body), made.operands).value_or(PtxModule());
    REQUIRE(module.words.size() == made.operands);
    REQUIRE(module.outputs.size() == made.operands);
    REQUIRE(text_of(module.evaluation) == made.code + "bra $o_return;\n$o_return:\n");
    REQUIRE(module.constants == (made.constants | operand_bit(made.operands)));
    std::map<unsigned, unsigned> result_of;
    for (unsigned operand = 0; operand < made.operands; ++operand) {
      REQUIRE(module.words[operand].is_read == made.is_read[operand]);
      const Output output = module.outputs_of(operand).at(0);
      const unsigned end = made.ends[operand];
      REQUIRE(output.is_word == (end < made.operands));
      REQUIRE(output.index == (output.is_word ? end : result_of.emplace(end, result_of.size()).first->second));
    }
    REQUIRE(module.results == std::vector<unsigned>(result_of.size(), 32));
  }
}

TEST_CASE("damaged PTX is refused, or gives parts that point within the module") {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  constexpr std::string_view characters = "{}%\n /,;:09r";
  unsigned parsed = 0;
  for (int round = 0; round < 1000; ++round) {
    const RandomEvaluation made(random);
    std::string ptx = ptx_around(made.body);
    REQUIRE_FALSE(parse_module(ptx.substr(0, random() % ptx.rfind('}')), made.operands));
    for (auto left = 1 + random() % 8; left > 0; --left)
      ptx[random() % ptx.size()] = characters[random() % characters.size()];
    CAPTURE(ptx);
    const auto module = parse_module(ptx, made.operands);
    if (!module) continue;
    ++parsed;
    REQUIRE(points_within(*module));
  }
  CHECK(parsed > 200);
}

TEST_CASE("an operand's register that is written again is a result") {
  const std::string body = mark(std::format("in 0 {} 0 %r1", f32)) + "add.f32 %r1, %r1, %r1;\n" +
                           mark(std::format("out 0 {} 0 %r1", f32)) + mark("end");
  CHECK_FALSE(parse_module(ptx_around(body), 1).value_or(PtxModule()).outputs.at(0).is_word);
}

TEST_CASE("the target, the data, the frame and the indexes are taken out of the evaluation") {
  const std::string body =
      ".local .align 4 .b8 __local_depot0[16];\n// demoted variable\n.shared .b8 tile[4];\n"
      "mov.u32 %r1, %tid.x;\nmov.u32 %r2, %ctaid.y;\nmov.u32 %r3, %tid.x;\n";
  const PtxModule module = parse_module(ptx_around(body + mark("end")), 0).value_or(PtxModule());
  CHECK(module.target == ".version 9.0\n.target sm_90\n.address_size 64\n");
  CHECK(module.debug == ".file 1 \"kernel.cu\"\n");
  CHECK(module.frame == ".local .align 4 .b8 __local_depot0[16];");
  CHECK(text_of(module.head) == ".global .b8 table[2] = {1, 2};\n.shared .b8 tile[4];\n");
  REQUIRE(module.words.size() == 2);
  CHECK(module.words[0].special == "%tid.x");
  CHECK(module.words[1].special == "%ctaid.y");
  CHECK(module.evaluation.at(2).index == 0);
  CHECK_FALSE(parse_module(ptx_around(body + "trap;\n"), 0));
}

TEST_SUITE_END();
