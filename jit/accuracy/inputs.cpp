#include "jit/accuracy/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <span>

namespace opclock {
namespace {

using accuracy::Bits;
using accuracy::Format;
using accuracy::Kind;
using accuracy::Layout;
using accuracy::Range;
using accuracy::Supply;

constexpr double max_exhaustive_inputs = 0x1p32;
/// A floating-point range within this magnitude is profiled in equal steps, and a wider one by exponent.
constexpr double max_linear_magnitude = 1e4;

std::unexpected<Error> refusal(const std::string& why) {
  return std::unexpected(Error{"not_comparable", "accuracy cannot be checked: " + why});
}

bool is_valid(Format format) {
  if (!format.is_floating()) return format.kind <= Kind::raw && format.width >= 1 && format.width <= 64;
  return std::ranges::any_of(
      std::array{accuracy::half_format, accuracy::bf16_format, accuracy::float_format, accuracy::double_format},
      [&](Format known) { return known.width == format.width && known.fraction == format.fraction; });
}

std::optional<std::string> mismatch(const Layout& expression, const Layout& reference, std::size_t operands) {
  if (expression.result_parts == 0) return "the expression has no result";
  if (std::max(expression.operand_parts, expression.result_parts) > accuracy::max_parts) {
    return std::format("the operands together, and the result, may each hold at most {} numbers", accuracy::max_parts);
  }
  if (expression.result_parts != reference.result_parts) {
    return std::format("the expression's result holds {} and the reference's holds {}",
                       expression.result_parts == 1 ? "1 number" : std::format("{} numbers", expression.result_parts),
                       reference.result_parts);
  }
  if (expression.operand_parts != reference.operand_parts) return "the operands' types depend on the flags";
  constexpr const char* overwritten = "the code overwrote the check's own memory";
  for (const accuracy::OperandPart& part : std::span(expression.operands, expression.operand_parts)) {
    if (!is_valid(part.format) || part.operand >= operands) return overwritten;
  }
  for (unsigned part = 0; part < expression.result_parts; ++part) {
    const Format got = expression.results[part];
    const Format expected = reference.results[part];
    if (!is_valid(got) || !is_valid(expected)) return overwritten;
    if (got.kind == Kind::pointer) return "the result holds a pointer, and the reference has its own copy of the data";
    if ((got.kind == Kind::raw) != (expected.kind == Kind::raw)) {
      return "a result that is no plain number or struct is compared bit for bit, so give the reference the same type";
    }
  }
  return std::nullopt;
}

/// A long double holds every value of every format exactly.
long double value_at(Bits key, Format format) {
  const Bits bits = accuracy::bits_at(key, format);
  if (format.is_floating()) return accuracy::value_of(bits, format);
  if (format.kind == Kind::signed_integer) return static_cast<long long>(accuracy::extended(bits, format));
  return bits;
}

Range finite_keys(Format format) {
  if (!format.is_floating()) return {0, format.mask()};
  return {accuracy::signed_key(format.infinity() - 1, true, format), accuracy::key_of(format.infinity() - 1, format)};
}

/// The keys of the values from `low` to `high`. Floating-point bounds are rounded as literals of the type would be.
std::optional<Range> keys_between(long double low, long double high, Format format) {
  for (long double* bound : {&low, &high}) {
    const long double nearest =
        format.is_floating() ? accuracy::rounded_to(format, static_cast<double>(*bound)) : *bound;
    if (std::isfinite(nearest)) *bound = nearest;
  }
  Range range = finite_keys(format);
  for (Bits step = format.sign_bit(); step != 0; step /= 2) {
    if (step <= range.last - range.first && value_at(range.first + step - 1, format) < low) range.first += step;
    if (step <= range.last - range.first && value_at(range.last - step + 1, format) > high) range.last -= step;
  }
  if (value_at(range.first, format) < low || value_at(range.last, format) > high) return std::nullopt;
  if (low == 0) range.first = accuracy::key_of(0, format);
  return range;
}

accuracy::Binning binning_for(const Range& range, Format format) {
  const auto low = static_cast<double>(value_at(range.first, format));
  const auto high = static_cast<double>(value_at(range.last, format));
  const double per_unit = accuracy::profile_bins / (high - low);
  const bool is_modest = std::abs(low) <= max_linear_magnitude && std::abs(high) <= max_linear_magnitude;
  if (format.is_floating() && is_modest && std::isfinite(per_unit)) return {low, per_unit};
  accuracy::Binning binning;
  while ((range.last >> binning.shift) - (range.first >> binning.shift) >= accuracy::profile_bins) ++binning.shift;
  return binning;
}

/// Decides where each part's values come from. Floating-point parts always vary: the math library's own loops and
/// tables make most of them delicate. Other delicate parts vary only if `must_vary`.
void choose_supplies(InputPlan& plan, const std::vector<CheckedOperand>& operands, const AccuracyRequest& wanted,
                     bool must_vary) {
  plan.held.clear();
  plan.risked.clear();
  for (unsigned at = 0; at < plan.expression.operand_parts; ++at) {
    const auto& [format, operand, is_const] = plan.expression.operands[at];
    const auto& [name, is_delicate] = operands[operand];
    const bool is_bounded = std::ranges::contains(wanted.over, name, &AccuracyRequest::Range::operand);
    const bool may_vary = format.kind != Kind::pointer && (is_bounded || is_const == 0);
    const bool varies = may_vary && (is_bounded || !is_delicate || format.is_floating() || must_vary);
    const bool may_be_address = format.kind == Kind::pointer || (is_delicate && !format.is_floating());
    plan.arguments.domains[at].supply = varies ? Supply::varied : may_be_address ? Supply::own : Supply::kept;
    if (varies && !plan.profiled) plan.profiled = at;
    std::vector<std::string>& names = varies ? plan.risked : plan.held;
    if (may_vary && is_delicate && !is_bounded && !std::ranges::contains(names, name)) names.push_back(name);
  }
}

}  // namespace

std::expected<InputPlan, Error> plan_inputs(const Layout& expression, const Layout& reference,
                                            const std::vector<CheckedOperand>& operands,
                                            const AccuracyRequest& wanted) {
  if (const auto why = mismatch(expression, reference, operands.size())) return refusal(*why);
  InputPlan plan{expression, reference};
  std::ranges::copy(expression.results, plan.arguments.results);
  choose_supplies(plan, operands, wanted, false);
  // With nothing else to vary, the delicate operands are what the check is about.
  if (!plan.profiled) choose_supplies(plan, operands, wanted, true);

  double combinations = 1;
  unsigned position = 0;
  for (unsigned at = 0; at < expression.operand_parts; ++at) {
    accuracy::Domain& domain = plan.arguments.domains[at];
    if (domain.supply != Supply::varied) continue;
    const Format format = expression.operands[at].format;
    const std::string& name = operands[expression.operands[at].operand].name;
    domain.position = position++;
    domain.range = {0, format.mask()};
    if (const auto over = std::ranges::find(wanted.over, name, &AccuracyRequest::Range::operand);
        over != wanted.over.end()) {
      if (format.kind == Kind::raw)
        return refusal(std::format("{} is no plain number or struct, so it takes no range", name));
      const auto range = keys_between(over->low, over->high, format);
      if (!range)
        return refusal(std::format("the type of {} has no value from {} to {}", name, static_cast<double>(over->low),
                                   static_cast<double>(over->high)));
      domain.range = *range;
    }
    const Bits ordinary = accuracy::key_of(format.is_floating() ? format.one() : 0, format);
    domain.range.origin = std::clamp(ordinary, domain.range.first, domain.range.last);
    combinations *= static_cast<double>(domain.range.last - domain.range.first) + 1;
    if (at == plan.profiled) plan.arguments.binning = binning_for(domain.range, format);
  }
  const bool is_exhaustive = combinations <= max_exhaustive_inputs;
  plan.arguments.exhaustive = is_exhaustive ? 1 : 0;
  plan.inputs = is_exhaustive ? static_cast<std::uint64_t>(combinations) : accuracy::sampled_inputs;
  return plan;
}

std::vector<BinEdges> bin_edges(const InputPlan& plan) {
  std::vector<BinEdges> edges;
  if (!plan.profiled) return edges;
  const auto& [low, per_unit, shift] = plan.arguments.binning;
  const Format format = plan.expression.operands[*plan.profiled].format;
  const Range& range = plan.arguments.domains[*plan.profiled].range;
  if (per_unit != 0) {
    for (unsigned bin = 0; bin < accuracy::profile_bins; ++bin)
      edges.push_back({low + bin / per_unit, low + (bin + 1) / per_unit});
    return edges;
  }
  const Range finite = finite_keys(format);
  for (Bits bin = 0; bin <= (range.last >> shift) - (range.first >> shift); ++bin) {
    const Bits start = ((range.first >> shift) + bin) << shift;
    const Bits first = std::max({start, range.first, finite.first});
    const Bits last = std::min({start + ((1ULL << shift) - 1), range.last, finite.last});
    edges.push_back(first > last ? BinEdges{1, 0}
                                 : BinEdges{static_cast<double>(value_at(first, format)),
                                            static_cast<double>(value_at(last, format))});
  }
  return edges;
}

}  // namespace opclock
