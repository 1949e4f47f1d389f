#include "jit/experiments/carries.hpp"

#include <algorithm>
#include <span>

namespace opclock {
namespace {

void pair_up(const PtxModule& module, unsigned operand, unsigned from, std::vector<Carry>& carries) {
  const std::vector<unsigned> words = module.words_of(operand);
  const std::vector<Output> outputs = module.outputs_of(from);
  for (std::size_t at = 0; at < std::min(words.size(), outputs.size()); ++at) {
    if (outputs[at].is_word || std::ranges::contains(carries, words[at], &Carry::word)) continue;
    if (operand == from && std::ranges::contains(module.accumulators, outputs[at].index)) {
      carries.push_back({words[at], outputs[at].index, Carry::Kind::in_place});
    } else if (module.words[words[at]].is_read) {
      carries.push_back({words[at], outputs[at].index});
    }
  }
}

bool lacks_registers(const LaunchedProgram& program) {
  const unsigned budget = register_budget(program.snippet, program.launch.threads);
  // This much is for the harness, and for the work's own values.
  unsigned registers = budget / 4;
  for (const Word& word : program.module.words) registers += word.is_read ? registers_for(bits_of(word.type)) : 0;
  for (const unsigned bits : program.module.results) registers += registers_for(bits);
  return registers > budget;
}

}  // namespace

std::vector<Carry> find_carries(const LaunchedProgram& program, OperandMask changing) {
  const PtxModule& module = program.module;
  const Snippet& snippet = program.snippet;
  std::vector<Carry> carries;
  if (snippet.fed) pair_up(module, *snippet.fed, protocol::result_index, carries);
  const OperandMask wanted = (snippet.carried | (!snippet.fed && lacks_registers(program) ? changing : 0)) & changing;
  for (unsigned operand = 0; operand < snippet.operands.size(); ++operand) {
    const std::size_t before = carries.size();
    pair_up(module, operand, operand, carries);
    if ((wanted & operand_bit(operand)) != 0) continue;
    const auto unwanted = std::ranges::remove(std::span(carries).subspan(before), Carry::Kind::own, &Carry::kind);
    carries.resize(carries.size() - unwanted.size());
  }
  return carries;
}

std::map<unsigned, PtxValue> homes_of(const std::vector<Carry>& carries, const PtxValues& operands) {
  std::map<unsigned, PtxValue> homes;
  for (const auto [word, result, kind] : carries) {
    if (kind == Carry::Kind::in_place && !operands[word].name.empty()) homes.emplace(result, operands[word]);
  }
  return homes;
}

std::vector<Carry> settle_carries(const LaunchedProgram& program, std::vector<Carry> carries,
                                  const ValueDependence& dependence) {
  const PtxModule& module = program.module;
  const Snippet& snippet = program.snippet;
  const auto is_among = [&](const Carry& carry, OperandMask operands) {
    return carry.kind == Carry::Kind::own && (operands & operand_bit(module.words[carry.word].operand)) != 0;
  };
  const OperandMask fed = snippet.fed.transform(operand_bit).value_or(0);
  const OperandMask delicate = dependence.decide_branches | dependence.unsafe | dependence.unsafe_unless_floating;
  std::erase_if(carries, [&](const Carry& carry) { return is_among(carry, delicate & ~(fed | snippet.carried)); });
  const OperandMask phases = program.features.waits_by_parity ? dependence.barrier_phases : 0;
  for (unsigned operand = 0; operand < snippet.operands.size(); ++operand) {
    if ((phases & ~dependence.unsafe_unless_floating & operand_bit(operand)) != 0)
      pair_up(module, operand, operand, carries);
  }
  for (Carry& carry : carries) {
    if (is_among(carry, dependence.unsafe & ~fed)) carry.kind = Carry::Kind::shared;
  }
  return carries;
}

}  // namespace opclock
