#include "jit/measure/value_cases.hpp"

#include <algorithm>
#include <cmath>

#include "jit/measure/values.hpp"

namespace opclock {
namespace {

/// Probes only have to show differences of several percent.
constexpr unsigned probe_sample_cycles = 10'000;
constexpr unsigned probe_samples = 3;
constexpr double least_share = 0.05;
constexpr double least_cycles = 3;

Trial probe(Trial trial, const PtxModule& module, unsigned operand, const Value& value) {
  trial.arguments.target_cycles = probe_sample_cycles;
  trial.arguments.samples = probe_samples;
  trial.arguments.given_operand = operand;
  std::vector<std::uint64_t> row(row_bytes(module) / protocol::slot_bytes);
  for (std::size_t at = 0; const unsigned word : module.words_of(operand)) row[word_slot(word)] = value[at++].bits;
  for (unsigned thread = 0; thread < trial.threads * trial.blocks; ++thread)
    trial.rows.append(reinterpret_cast<const char*>(row.data()), row_bytes(module));
  return trial;
}

OperandMask unsafe_operands(const Evaluation& evaluation) {
  OperandMask unsafe = evaluation.dependence.unsafe;
  for (const Word& word : evaluation.module().words) {
    if (!is_floating(word.type)) unsafe |= evaluation.dependence.unsafe_unless_floating & operand_bit(word.operand);
    // A pointer's value holds for one launch only.
    if (word.type == protocol::WordType::pointer) unsafe |= operand_bit(word.operand);
  }
  return unsafe;
}

OperandMask deciding_operands(const Evaluation& evaluation) {
  const OperandMask named = operand_bit(static_cast<unsigned>(evaluation.snippet().operands.size())) - 1;
  return evaluation.snippet().fed ? 0 : evaluation.dependence.decide_branches & named;
}

}  // namespace

OperandMask probed_operands(const Evaluation& evaluation) {
  return deciding_operands(evaluation) & ~unsafe_operands(evaluation);
}

OperandMask unprobed_operands(const Evaluation& evaluation) {
  return deciding_operands(evaluation) & unsafe_operands(evaluation);
}

std::vector<ValueCase> measure_value_cases(Bench& bench, const Evaluation& evaluation, const Measured& usual,
                                           std::span<const std::uint64_t> row) {
  std::vector<ValueCase> cases;
  std::vector<Trial> trials;
  const OperandMask probed = probed_operands(evaluation);
  for (unsigned operand = 0; operand < protocol::max_operands; ++operand) {
    if ((probed & operand_bit(operand)) == 0) continue;
    for (const std::string_view value_class : value_classes) {
      const auto value = in_class(operand_value(evaluation.module(), row, operand), value_class);
      if (!value) continue;
      cases.push_back({value_class, operand, value_text(*value)});
      trials.push_back(probe(bench.trial(*usual.candidate), evaluation.module(), operand, *value));
    }
  }
  const auto timings = bench.time(trials);
  std::vector<ValueCase> differing;
  for (std::size_t at = 0; timings && at < cases.size(); ++at) {
    const auto latency = latency_from(*usual.candidate, (*timings)[at]);
    if (latency && std::abs(latency->value - usual.value) >= std::max(least_cycles, least_share * usual.value))
      differing.emplace_back(cases[at]).cycles = latency->value;
  }
  return differing;
}

}  // namespace opclock
