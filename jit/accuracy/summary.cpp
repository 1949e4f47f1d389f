#include "jit/accuracy/summary.hpp"

#include <algorithm>
#include <bit>
#include <format>
#include <span>

#include "jit/measure/values.hpp"
#include "jit/report/rounding.hpp"

namespace opclock {
namespace {

using accuracy::Bits;
using accuracy::Example;
using accuracy::Format;
using accuracy::Kind;

/// The kernels tell errors apart by their first 20 bits.
constexpr int error_digits = 6;
/// Stands for any error that overflows a double, since JSON has no infinity.
constexpr double max_error = 1e308;

std::string result_text(std::span<const Bits> parts, const accuracy::Layout& layout) {
  Value value;
  for (unsigned at = 0; at < layout.result_parts; ++at) value.push_back(part_of(parts[at], layout.results[at]));
  return value_text(value);
}

std::optional<result::Counterexample> example_entry(const std::optional<Example>& example, const InputPlan& plan,
                                                    const std::vector<CheckedOperand>& operands) {
  if (!example) return std::nullopt;
  result::Map<std::string> values;
  values.reserve(operands.size());
  for (unsigned at = 0; at < operands.size(); ++at) {
    Value value;
    for (unsigned part = 0; part < plan.expression.operand_parts; ++part) {
      const auto& described = plan.expression.operands[part];
      if (described.operand == at) value.push_back(part_of(example->operands[part], described.format));
    }
    values.emplace_back(operands[at].name, value_text(value));
  }
  return result::Counterexample{.operands = std::move(values),
                                .got = result_text(example->got, plan.expression),
                                .expected = result_text(example->expected, plan.reference)};
}

/// The least error that the kernels note as `size`.
double error_of_size(unsigned size) {
  const auto error = std::bit_cast<double>(Bits{std::max(size, 1U) - 1} << 32U);
  return error >= 0 && error < max_error ? error : max_error;
}

/// The exact error of a record's example. It is less than the record's only if results vary from try to try.
double largest_error(const AccuracyFindings& findings, accuracy::Extreme extreme,
                     double accuracy::Difference::* error) {
  const InputPlan& plan = findings.plan;
  double largest = error_of_size(static_cast<unsigned>(findings.tally.records[extreme] >> 32U));
  const std::optional<Example>& example = findings.examples.at(extreme);
  for (unsigned at = 0; example && at < plan.expression.result_parts; ++at) {
    largest = std::max(largest, accuracy::difference(example->got[at], plan.expression.results[at],
                                                     example->expected[at], plan.reference.results[at]).*
                                    error);
  }
  return significant(std::min(largest, max_error), error_digits);
}

std::optional<result::ErrorProfile> profile(const AccuracyFindings& findings,
                                            const std::vector<CheckedOperand>& operands) {
  const InputPlan& plan = findings.plan;
  if (!plan.profiled) return std::nullopt;
  const accuracy::OperandPart& part = plan.expression.operands[*plan.profiled];
  const int digits = part.format.is_floating() && part.format.width < 64 ? 8 : 15;
  const auto edge = [&](double value) { return significant(std::clamp(value, -max_error, max_error), digits); };
  const std::vector<BinEdges> edges = bin_edges(plan);
  std::vector<result::ErrorBin> bins;
  for (std::size_t at = 0; at < edges.size(); ++at) {
    if (edges[at].low > edges[at].high) continue;
    const unsigned size = findings.tally.bins[at];
    bins.push_back({.low = edge(edges[at].low), .high = edge(edges[at].high)});
    if (size != 0) bins.back().max_ulp = significant(error_of_size(size), 4);
  }
  return result::ErrorProfile{.operand = operands.at(part.operand).name, .bins = std::move(bins)};
}

}  // namespace

result::Accuracy accuracy_summary(const AccuracyFindings& findings, const std::vector<CheckedOperand>& operands,
                                  const AccuracyRequest& wanted) {
  const auto& [plan, tally, examples] = findings;
  const auto example = [&](accuracy::Extreme extreme) { return example_entry(examples.at(extreme), plan, operands); };
  const bool is_floating = std::ranges::contains(std::span(plan.expression.results, plan.expression.result_parts),
                                                 Kind::floating, &Format::kind);
  const double share = static_cast<double>(tally.counts[accuracy::differing]) / static_cast<double>(plan.inputs);
  result::Accuracy summary{.reference = wanted.reference,
                           .exhaustive = plan.arguments.exhaustive != 0 && plan.held.empty(),
                           .inputs = plan.inputs,
                           .differing = tally.counts[accuracy::differing],
                           .differing_share = significant(share, error_digits),
                           .first_difference = example(accuracy::first_difference)};
  if (is_floating) {
    summary.nan_mismatches = tally.counts[accuracy::nan_mismatches];
    summary.infinity_mismatches = tally.counts[accuracy::infinity_mismatches];
    summary.zero_sign_mismatches = tally.counts[accuracy::zero_sign_mismatches];
  }
  // Where every result is a NaN or an infinity, no error was measured.
  if (std::ranges::any_of(tally.bins, [](unsigned size) { return size != 0; })) {
    summary.max_ulp = largest_error(findings, accuracy::worst_ulp, &accuracy::Difference::ulp);
    summary.max_abs = largest_error(findings, accuracy::worst_absolute, &accuracy::Difference::absolute);
    summary.max_rel = largest_error(findings, accuracy::worst_relative, &accuracy::Difference::relative);
    summary.worst = {example(accuracy::worst_ulp), example(accuracy::worst_absolute),
                     example(accuracy::worst_relative)};
    summary.profile = profile(findings, operands);
  }
  return summary;
}

std::vector<result::Note> notes_on_accuracy(const AccuracyFindings& findings) {
  std::vector<result::Note> notes;
  notes.reserve(findings.plan.held.size());
  for (const std::string& name : findings.plan.held) {
    notes.push_back(
        {"accuracy_not_varied", std::format("The accuracy check left {} at its own value, since it forms an address or "
                                            "bounds a loop. To vary it, give it a range in accuracy.over.",
                                            name)});
  }
  if (!findings.plan.profiled) {
    notes.push_back({"accuracy_not_varied",
                     "The accuracy check had no operand to vary. A const or constexpr operand varies only if "
                     "accuracy.over gives it a range."});
  }
  return notes;
}

}  // namespace opclock
