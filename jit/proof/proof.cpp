#include "jit/proof/proof.hpp"

#include <algorithm>
#include <format>
#include <limits>
#include <ranges>
#include <utility>

#include "templates/protocol.h"

namespace opclock {
namespace {

using Flaw = std::optional<std::string>;

/// Below this many instructions, one more or less would be too large a share of the figure.
constexpr unsigned long_expression = 6;

template <class Test>
unsigned count_in_trip(const TimedLoop& loop, Test test) {
  return static_cast<unsigned>(std::ranges::count_if(loop.trip, test));
}

bool is_bare_chain(Shape shape) {
  return shape == Shape::direct || shape == Shape::guarded || shape == Shape::rotating;
}

unsigned sum(const ClassCounts& counts) { return std::ranges::fold_left(counts, 0U, std::plus()); }

/// How far one copy may stray from the once kernel in a class. The pinned and independent shapes leave the compiler
/// nothing to exploit, so a difference there is another choice of instructions, which only long expressions allow.
unsigned slack(const KernelPlan& plan, const ClassCounts& once, OpClass op_class) {
  if (is_bare_chain(plan.shape) || plan.positive || plan.joins || sum(once) < long_expression) return 0;
  return op_class == OpClass::simple ? (sum(once) + 2) / 8 : once.at(static_cast<std::size_t>(op_class)) / 8;
}

Flaw compare_counts(const KernelPlan& plan, const ClassCounts& once, const ClassCounts& timed) {
  for (std::size_t at = 0; at < op_class_count; ++at) {
    const auto op_class = static_cast<OpClass>(at);
    const unsigned expected = plan.copies() * once.at(at);
    const unsigned found = timed.at(at);
    if (std::max(found, expected) - std::min(found, expected) <= plan.copies() * slack(plan, once, op_class)) continue;
    return std::format("{} copies should hold {} {} instructions, but hold {}: the compiler {}", plan.copies(),
                       expected, name_of(op_class), found,
                       found < expected ? "folded, fused or hoisted some" : "added some");
  }
  return std::nullopt;
}

/// The compiler specialises a slow path for a single caller, and keeps a small array in registers or not as it sees
/// fit. So it is enough that the code which always runs matches, and that the rest has grown in step with the copies.
bool differs_only_in_branches(const Yardstick& yardstick, const KernelPlan& plan, const TimedLoop& timed) {
  const ClassCounts once = yardstick.loop.work_counts(Paths::always_taken);
  const ClassCounts copies = timed.work_counts(Paths::always_taken);
  const unsigned expected = plan.copies() * (yardstick.work - sum(once));
  const unsigned found = sum(timed.work_counts(Paths::all)) - sum(copies);
  return !compare_counts(plan, once, copies) && found <= 3 * expected && expected <= 3 * found;
}

/// Where an operand is not needed again, ptxas makes an operation and a select into one predicated operation. That
/// changes the latency, but a rate for either is a rate for the expression.
bool differs_only_in_selects(const Yardstick& yardstick, const KernelPlan& plan, const TimedLoop& timed) {
  const auto with_selects = [](const TimedLoop& loop) {
    ClassCounts counts = loop.work_counts(Paths::all);
    counts.at(static_cast<std::size_t>(OpClass::simple)) += count_in_trip(loop, [&](NodeId id) {
      return loop.is(id, Role::work) && !loop.instruction(id).guard.empty() &&
             loop.instruction(id).info.op_class != OpClass::move;
    });
    return counts;
  };
  return plan.shape != Shape::guarded && !compare_counts(plan, with_selects(yardstick.loop), with_selects(timed));
}

/// What ptxas makes of narrow words and const operands depends on their surroundings, even in a short expression.
/// Where the shape leaves it nothing to exploit, other arithmetic will do, if every copy has the same and has its
/// share.
bool differs_only_in_choice(const Yardstick& yardstick, const KernelPlan& plan, const TimedLoop& timed) {
  const bool is_isolated =
      plan.shape == Shape::pinned || (plan.shape == Shape::independent && (plan.steps == 1 || plan.chains == 1));
  const bool has_latitude = std::ranges::any_of(yardstick.loop.steps, [&](const Step& step) {
    return step.slot && (step.slot->is_narrow() || (step.slot->operand != protocol::result_index &&
                                                    (yardstick.loop.changing >> step.slot->operand & 1U) == 0));
  });
  if (!is_isolated || plan.positive || plan.joins || (!has_latitude && yardstick.work < long_expression)) return false;
  const ClassCounts counts = timed.work_counts(Paths::all);
  for (std::size_t at = 0; at < op_class_count; ++at) {
    const auto op_class = static_cast<OpClass>(at);
    if (!is_arithmetic(op_class) && counts.at(at) != plan.copies() * yardstick.count(op_class)) return false;
    // The first or last copy may need an instruction more or less where it meets the loop.
    const unsigned odd = counts.at(at) % plan.copies();
    if (yardstick.straight && std::min(odd, plan.copies() - odd) > plan.copies() / 16) return false;
  }
  const unsigned expected = plan.copies() * yardstick.work;
  return sum(counts) <= 2 * expected && 3 * sum(counts) >= expected && sum(counts) >= plan.copies();
}

Flaw check_work(const Yardstick& yardstick, const KernelPlan& plan, Figure figure, const TimedLoop& timed) {
  if (Flaw flaw = compare_counts(plan, yardstick.counts, timed.work_counts(Paths::all))) {
    const bool is_same = differs_only_in_branches(yardstick, plan, timed) ||
                         differs_only_in_choice(yardstick, plan, timed) ||
                         (figure == Figure::throughput && differs_only_in_selects(yardstick, plan, timed));
    if (!is_same) return flaw;
  }
  const auto uniform = [](const TimedLoop& loop) {
    return count_in_trip(
        loop, [&](NodeId id) { return loop.is(id, Role::work) && loop.instruction(id).info.pipe == "uniform"; });
  };
  if (uniform(timed) > plan.copies() * uniform(yardstick.loop))
    return "work moved to the uniform datapath, which does it once for the whole warp";
  return std::nullopt;
}

Flaw check_harness(const Yardstick& yardstick, const KernelPlan& plan, const TimedLoop& timed) {
  const auto local = [](const TimedLoop& loop) {
    return count_in_trip(
        loop, [&](NodeId id) { return loop.instruction(id).is_local_access() && loop.steps[id].controllers.empty(); });
  };
  if (local(timed) > plan.copies() * local(yardstick.loop)) return "registers spill to local memory";
  if (!timed.with_role(Role::slot).empty()) return "the harness loads or stores inside the loop";
  const unsigned branches =
      count_in_trip(timed, [&](NodeId id) { return timed.is(id, Role::counter) && timed.graph[id].next.size() > 1; });
  if (branches > (plan.shape == Shape::independent ? plan.steps + 1 : 1)) return "the harness added branches";
  // Before sm_90, ptxas checks once or twice in a trip that the warp has not split.
  if (yardstick.straight && count_in_trip(timed, [&](NodeId id) {
                              return timed.is(id, Role::control) && timed.instruction(id).opcode == "BRA";
                            }) > 4 + (plan.shape == Shape::independent ? 2 * plan.steps : 0)) {
    return "the compiler added branches";
  }
  if (plan.shape != Shape::pinned && !timed.with_role(Role::link).empty())
    return "it holds links that its shape has none of";
  return std::nullopt;
}

/// Only a move out of a uniform register can be the expression's own. A few at the loop's ends cancel out.
Flaw check_chain_moves(const Yardstick& yardstick, const KernelPlan& plan, const TimedLoop& timed) {
  const auto is_own = [&](NodeId id) {
    return yardstick.loop.is(id, Role::move) && yardstick.loop.instruction(id).text.contains("UR");
  };
  const std::size_t extra = timed.with_role(Role::move).size() + timed.with_role(Role::adapter).size();
  const std::size_t allowed = std::size_t{plan.copies()} * count_in_trip(yardstick.loop, is_own);
  if (extra > allowed + std::min<std::size_t>(4 * plan.operand_words.size(), plan.copies() / 4))
    return "moves lie between the copies";
  return std::nullopt;
}

/// Each copy must end in one instruction that waits for all of that copy, and that all of the next one waits for.
/// Otherwise copies overlap, and the time for each is less than the latency.
Flaw check_tight_chain(const Yardstick& yardstick, const TimedLoop& timed) {
  const std::vector<NodeId> work = timed.with_role(Role::work);
  std::vector<int> copy_ended(timed.graph.size(), -1);
  for (std::size_t at = yardstick.work - 1; at < work.size(); at += yardstick.work)
    copy_ended[work[at]] = static_cast<int>(at / yardstick.work);

  std::vector<int> after(timed.graph.size(), -1);
  for (const NodeId id : timed.trip) {
    for (const NodeId input : timed.inputs(id)) after[id] = std::max({after[id], after[input], copy_ended[input]});
  }
  std::vector<int> before(timed.graph.size(), std::numeric_limits<int>::max());
  for (const NodeId id : timed.trip | std::views::reverse) {
    if (copy_ended[id] >= 0) before[id] = copy_ended[id];
    for (const NodeId input : timed.inputs(id)) before[input] = std::min(before[input], before[id]);
  }
  for (std::size_t at = 0; at < work.size(); ++at) {
    const auto copy = static_cast<int>(at / yardstick.work);
    if (after[work[at]] != copy - 1 || before[work[at]] != copy)
      return "the copies do not form one chain, so they would overlap";
  }
  return std::nullopt;
}

/// Every link must wait for the evaluation before it, and no work may get a linked word from anywhere else.
Flaw check_links(const KernelPlan& plan, const TimedLoop& timed) {
  if (timed.with_role(Role::fence).size() != plan.steps) return "fences are missing";
  std::vector<unsigned> waits_for(timed.graph.size());
  unsigned evaluation = 0;
  unsigned links = 0;
  for (const NodeId id : timed.trip) {
    for (const NodeId input : timed.inputs(id)) waits_for[id] = std::max(waits_for[id], waits_for[input]);
    if (timed.is(id, Role::fence)) {
      if (std::exchange(links, 0) == 0) return "links are missing";
      ++evaluation;
    } else if (timed.is(id, Role::link)) {
      ++links;
      if (waits_for[id] != evaluation) return "a link does not wait for the result";
    } else if (timed.is(id, Role::work)) {
      waits_for[id] = evaluation;
      const auto is_linked_load = [&](const Source& source) {
        const auto& slot = timed.steps[source.node].slot;
        return slot && source.use.id < local_memory && timed.instruction(id).guard.empty() &&
               std::ranges::contains(plan.operand_words, *slot) &&
               std::ranges::count(
                   timed.graph[id].sources, source.use.id, [](const Source& other) { return other.use.id; }) == 1;
      };
      if (std::ranges::any_of(timed.graph[id].sources, is_linked_load)) return "an operand gets past its link";
    }
  }
  return std::nullopt;
}

Flaw check_cold_block(const KernelPlan& plan, const TimedLoop& timed) {
  const std::size_t expected =
      plan.copies() * plan.operand_words.size() + (plan.joins ? plan.steps : plan.copies()) * plan.result_words.size();
  if (std::ranges::any_of(timed.cold, [&](NodeId id) { return timed.is(id, Role::work); }))
    return "work moved into the branch that is never taken";
  if (std::cmp_less(std::ranges::count_if(timed.cold, [&](NodeId id) { return timed.is(id, Role::slot); }), expected))
    return "not every result is kept and every operand renewed";
  return std::nullopt;
}

Flaw check_fed_chain(const Yardstick& yardstick, const KernelPlan& plan, const TimedLoop& timed) {
  if (yardstick.computed_words.empty()) return "the result does not depend on the operand that it feeds";
  // Work off the path from the operand to the result need not lengthen the chain, but each step must.
  if (longest_path(timed) < plan.steps) return "the copies do not form a chain";
  return std::nullopt;
}

}  // namespace

std::string_view name_of(Shape shape) {
  static constexpr std::array<std::string_view, 6> names{"direct", "guarded", "rotating",
                                                         "fed",    "pinned",  "independent"};
  return names.at(static_cast<std::size_t>(shape));
}

LoopOptions loop_options(const Yardstick& yardstick, const KernelPlan& plan) {
  return {yardstick.loop.changing, plan.shape == Shape::independent,
          plan.shape == Shape::pinned && std::ranges::any_of(plan.result_words, &Word::is_narrow)};
}

Flaw find_flaw(const Yardstick& yardstick, const KernelPlan& plan, Figure figure, const TimedLoop& timed) {
  if ((is_bare_chain(plan.shape) || plan.positive) && !yardstick.fixed_time)
    return "its time can depend on values, and they drift in a chain";
  if (Flaw flaw = check_harness(yardstick, plan, timed)) return flaw;
  if (Flaw flaw = check_work(yardstick, plan, figure, timed)) return flaw;
  switch (plan.shape) {
    case Shape::pinned:
      return check_links(plan, timed);
    case Shape::independent:
      return check_cold_block(plan, timed);
    case Shape::fed:
      return check_fed_chain(yardstick, plan, timed);
    default:
      break;
  }
  if (figure == Figure::throughput) return std::nullopt;
  return check_chain_moves(yardstick, plan, timed).or_else([&] { return check_tight_chain(yardstick, timed); });
}

}  // namespace opclock
