#include "jit/measure/kernel_source.hpp"

#include <algorithm>
#include <format>
#include <map>

namespace opclock {
namespace {

/// The start of a chain of conditionals that gives each operand's linked words as a mask.
std::string link_masks(const KernelPlan& plan) {
  std::map<unsigned, std::uint64_t> masks;
  for (const auto* words : {&plan.operand_words, &plan.result_words}) {
    for (const Word& word : *words) masks[word.operand] |= 1ULL << word.index;
  }
  std::string text;
  for (const auto& [operand, mask] : masks) text += std::format("operand == {} ? {:#x}ull : ", operand, mask);
  return text;
}

template <class T>
std::string text_of(T value) {
  return std::format("{}", value);
}

}  // namespace

std::string once_kernel_source(const Problem& problem) {
  return fill_template("templates/once_kernel.cu", {{"bounds", launch_bounds(problem, 32)}}).text();
}

std::string value_kernel_source(const Problem& problem, bool probes) {
  return fill_template("templates/value_kernel.cu",
                       {{"bounds", launch_bounds(problem, 32)}, {"probes", text_of(probes)}})
      .text();
}

std::string clock_kernel_source() { return fill_template("templates/clock_kernel.cu", {}).text(); }

std::string timed_kernel_source(const Problem& problem, const Yardstick& yardstick, const KernelPlan& plan,
                                const KernelFeatures& features) {
  OperandMask linked = 0;
  for (const Word& word : plan.operand_words) linked |= 1U << word.operand;
  // An operand is loaded for all chains to share unless each has every word of it for itself.
  OperandMask shared = ~linked;
  for (const Word& word : yardstick.operand_words)
    shared |= std::ranges::contains(plan.operand_words, word) ? 0 : 1U << word.operand;
  const std::string_view shape = plan.shape == Shape::pinned        ? "Pinned"
                                 : plan.shape == Shape::independent ? "Independent"
                                                                    : "Chained";
  return fill_template("templates/timed_kernel.cu", {{"name", plan.name},
                                                     {"shape", shape},
                                                     {"bounds", launch_bounds(problem, plan.threads)},
                                                     {"chains", text_of(plan.chains)},
                                                     {"steps", text_of(plan.steps)},
                                                     {"guarded", text_of(plan.shape == Shape::guarded)},
                                                     {"positive", text_of(plan.positive)},
                                                     {"joins", text_of(plan.joins)},
                                                     {"renews_results", text_of(plan.renews_results)},
                                                     {"probes", text_of(features.probes)},
                                                     {"whole_gpu", text_of(features.whole_gpu)},
                                                     {"linked_operands", std::format("{:#x}", linked)},
                                                     {"shared_operands", std::format("{:#x}", shared)},
                                                     {"ballast", text_of(plan.ballast)},
                                                     {"memory", text_of(features.memory)},
                                                     {"loads", text_of(features.loads)},
                                                     {"stores", text_of(features.stores)},
                                                     {"operand_words", text_of(plan.operand_words.size())},
                                                     {"result_words", text_of(plan.result_words.size())},
                                                     {"result_registers", text_of(registers_of(plan.result_words))},
                                                     {"links", link_masks(plan)}})
      .text();
}

}  // namespace opclock
