#include "jit/measure/value_cases.hpp"

#include <algorithm>
#include <cmath>

#include "jit/measure/kernel_source.hpp"
#include "jit/measure/values.hpp"

namespace opclock {
namespace {

using protocol::LeafKind;
using protocol::ValueClass;

/// Probes only have to show differences of several percent.
constexpr unsigned probe_sample_cycles = 10'000;
constexpr unsigned probe_samples = 3;
constexpr double least_share = 0.05;
constexpr double least_cycles = 3;

struct ClassInfo {
  ValueClass value_class;
  std::string_view name;
  bool floating, is_signed, is_unsigned;
};

constexpr std::array<ClassInfo, 8> classes{{{ValueClass::zero, "zero", true, true, true},
                                            {ValueClass::tiny, "denormal", true, false, false},
                                            {ValueClass::huge, "huge", true, false, false},
                                            {ValueClass::infinite, "infinite", true, false, false},
                                            {ValueClass::nan, "nan", true, false, false},
                                            {ValueClass::negative, "negative", true, true, false},
                                            {ValueClass::narrow, "narrow", false, true, true},
                                            {ValueClass::wide, "wide", false, true, true}}};

bool applies(const ClassInfo& info, std::span<const protocol::Leaf> leaves, unsigned operand) {
  return (info.floating && has_leaf(leaves, operand, LeafKind::floating)) ||
         (info.is_signed && has_leaf(leaves, operand, LeafKind::signed_integer)) ||
         (info.is_unsigned && has_leaf(leaves, operand, LeafKind::unsigned_integer));
}

}  // namespace

OperandMask unprobed_operands(const Subject& subject, std::span<const protocol::Leaf> leaves) {
  const ValueDependence& dependence = subject.dependence;
  OperandMask unsafe = dependence.unsafe;
  for (const protocol::Leaf& leaf : leaves) {
    if (leaf.kind != LeafKind::none && leaf.kind != LeafKind::floating && leaf.operand < protocol::max_operands) {
      unsafe |= dependence.unsafe_unless_floating & 1U << leaf.operand;
    }
  }
  return dependence.decide_branches & unsafe;
}

std::vector<ValueCase> measure_value_cases(Bench& bench, const Subject& subject, const Measured& usual,
                                           const std::string& value_cubin, std::span<const protocol::Leaf> leaves) {
  const OperandMask probed = subject.dependence.decide_branches & ~unprobed_operands(subject, leaves);
  std::vector<ValueCase> cases;
  std::vector<Trial> trials;
  for (unsigned operand = 0; operand < protocol::max_operands; ++operand) {
    for (const ClassInfo& info : classes) {
      if ((probed >> operand & 1U) == 0 || !applies(info, leaves, operand)) continue;
      cases.push_back({info.name, operand});
      for (Trial trial : trials_of(bench, *usual.built)) {
        trial.arguments.target_cycles = probe_sample_cycles;
        trial.arguments.samples = probe_samples;
        trial.arguments.probe_operand = operand;
        trial.arguments.probe_class = info.value_class;
        trials.push_back(trial);
      }
    }
  }
  const auto timings = bench.time(trials);
  if (!timings) return {};

  const std::size_t kernels = usual.built->kernels.size();
  std::vector<ValueCase> differing;
  std::vector<Trial> describing;
  for (std::size_t at = 0; at < cases.size(); ++at) {
    const auto latency = latency_from(*usual.built, std::span(*timings).subspan(at * kernels, kernels));
    if (!latency || std::abs(latency->value - usual.value) < std::max(least_cycles, least_share * usual.value))
      continue;
    differing.emplace_back(cases[at]).cycles = latency->value;
    describing.push_back({&value_cubin, std::string(value_kernel_name), 32, trials[at * kernels].arguments});
  }
  const auto described = bench.launch(describing);
  if (!described) return {};
  for (std::size_t at = 0; at < differing.size(); ++at)
    differing[at].value = value_text((*described)[at].leaves, differing[at].operand);
  return differing;
}

}  // namespace opclock
