#include "jit/measure/work_traits.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include "templates/protocol.h"

namespace opclock {
namespace {

constexpr unsigned harness_registers = 14;

std::vector<Word> words_of(const Yardstick& yardstick, unsigned operand) {
  return yardstick.operand_words | std::views::filter([&](const Word& word) { return word.operand == operand; }) |
         std::ranges::to<std::vector>();
}

bool same_kinds(const std::vector<Word>& first, const std::vector<Word>& second) {
  return std::ranges::equal(first, second, {}, &Word::kind, &Word::kind);
}

/// Whether the result can take an operand's place with no instruction in between.
bool takes_result(const Yardstick& yardstick, const std::vector<Word>& operand) {
  const auto& result = yardstick.result_words;
  if (result.size() != operand.size() || result != yardstick.computed_words || result.size() > most_chain_words)
    return false;
  if (result.size() == 1 && result[0].kind == WordKind::whole)
    return operand[0].kind != WordKind::boolean && operand[0].kind != WordKind::bits16;
  return same_kinds(result, operand) && std::ranges::none_of(result, [](const Word& word) {
           return word.is_narrow() && word.kind != WordKind::bits16;
         });
}

template <class Test>
bool all_work(const Yardstick& yardstick, Test test) {
  return std::ranges::all_of(yardstick.loop.with_role(Role::work),
                             [&](NodeId id) { return test(yardstick.loop.instruction(id)); });
}

bool is_add(const Instruction& instruction) {
  return instruction.opcode.contains("IADD") || instruction.has("IADD") || instruction.has("X");
}

}  // namespace

unsigned copies_in(unsigned instructions, const Yardstick& yardstick, unsigned least, unsigned most) {
  return std::clamp(std::bit_floor(instructions / std::max(1U, yardstick.inline_work)), least, most);
}

unsigned copies_that_fit(const Yardstick& yardstick, unsigned each, unsigned threads) {
  const unsigned available = std::min(255U, 65536 / threads);
  const unsigned shared = harness_registers + std::max(yardstick.registers, each) - each;
  return available > shared ? (available - shared) / std::max(1U, each) : 0;
}

std::vector<Word> chain_words(const Yardstick& yardstick) {
  for (unsigned operand = 0; operand < protocol::max_operands && yardstick.fixed_time; ++operand) {
    std::vector<Word> words = words_of(yardstick, operand);
    if ((yardstick.feeds_all >> operand & 1U) != 0 && !words.empty() && takes_result(yardstick, words)) return words;
  }
  return {};
}

std::vector<Word> rotating_words(const Yardstick& yardstick) {
  std::vector<Word> all;
  for (unsigned operand = 0; operand < protocol::max_operands && yardstick.fixed_time; ++operand) {
    if (!std::ranges::contains(yardstick.used_words, operand, &Word::operand)) continue;
    const std::vector<Word> words = words_of(yardstick, operand);
    if (!takes_result(yardstick, words) || !same_kinds(words, yardstick.result_words)) return {};
    all.insert(all.end(), words.begin(), words.end());
  }
  return all.size() > yardstick.result_words.size() ? all : std::vector<Word>();
}

bool only_adds(const Yardstick& yardstick) { return all_work(yardstick, is_add); }

bool has_two_pipes(const Yardstick& yardstick) {
  return yardstick.work == 1 && all_work(yardstick, [](const Instruction& instruction) {
           const bool scales =
               instruction.opcode == "IMAD" && instruction.operands.size() > 2 && immediate(instruction.operands[2]);
           const bool shifts = (instruction.opcode == "LEA" || (instruction.opcode == "SHF" && instruction.has("L"))) &&
                               !instruction.has("HI");
           return instruction.info.op_class == OpClass::simple &&
                  (is_add(instruction) || instruction.has("MOV") || scales || shifts);
         });
}

bool invites_folding(const Yardstick& yardstick) {
  const std::vector<NodeId> work = yardstick.loop.with_role(Role::work);
  const std::string& first = yardstick.loop.instruction(work.front()).opcode;
  const std::string& last = yardstick.loop.instruction(work.back()).opcode;
  if (work.size() > 1 && last.contains("MUL") && first.contains("ADD")) return true;
  if (has_two_pipes(yardstick)) return true;
  return work.size() <= 2 && all_work(yardstick, [](const Instruction& instruction) {
           return instruction.info.op_class == OpClass::simple &&
                  (instruction.info.pipe == "alu" || instruction.has("SHL") || is_add(instruction));
         });
}

bool can_guard(const Yardstick& yardstick) { return yardstick.work <= 3 && yardstick.count(OpClass::half) == 0; }

}  // namespace opclock
