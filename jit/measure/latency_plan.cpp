#include <algorithm>
#include <utility>

#include "jit/measure/plan.hpp"
#include "jit/measure/work_traits.hpp"

namespace opclock {
namespace {

/// Whether one copy of the work is enough for the loop's own cost to vanish beside it.
bool is_long(const Yardstick& yardstick) { return yardstick.inline_work > 400; }

/// Whether one instruction ends the work and gives the whole result.
bool has_one_end(const Yardstick& yardstick) {
  const std::vector<NodeId> work = yardstick.loop.with_role(Role::work);
  const NodeSet before_last = ancestors(yardstick.loop, {work.back()});
  return std::ranges::all_of(work, [&](NodeId id) { return before_last[id]; }) &&
         yardstick.loop.graph[work.back()].access.writes.size() >= registers_of(yardstick.result_words);
}

Candidate latency_pair(KernelPlan plan, unsigned KernelPlan::* doubled) {
  plan.name = "opclock_short";
  KernelPlan longer = plan;
  longer.name = "opclock_long";
  longer.*doubled *= 2;
  return {Figure::latency, {std::move(plan), std::move(longer)}};
}

Candidate chained_latency(const Yardstick& yardstick, Shape shape, std::vector<Word> words, unsigned steps) {
  return latency_pair(
      {.shape = shape, .steps = steps, .operand_words = std::move(words), .result_words = yardstick.result_words},
      &KernelPlan::steps);
}

Rounds back_to_back_latency(const Yardstick& yardstick) {
  const unsigned each = registers_of(yardstick.used_words) + registers_of(yardstick.result_words);
  const unsigned chains =
      copies_in(latency_instructions / 2, yardstick, 1, std::clamp(copies_that_fit(yardstick, each, 32) / 2, 1U, 16U));
  KernelPlan plan{.shape = Shape::independent,
                  .chains = chains,
                  .operand_words = yardstick.used_words,
                  .result_words = yardstick.result_words};
  Rounds rounds{{latency_pair(plan, &KernelPlan::chains)}};
  // Where neighbours merge, the branch between groups keeps them apart.
  plan.steps = std::exchange(plan.chains, 1);
  rounds.push_back({latency_pair(plan, &KernelPlan::steps)});
  return rounds;
}

}  // namespace

Rounds plan_pinned_latency(const Yardstick& yardstick) {
  // Long bodies of branchy code outgrow the instruction cache.
  const unsigned steps = copies_in(latency_instructions, yardstick,
                                   is_long(yardstick) || yardstick.used_words.size() > 2UZ * most_chain_words ? 1 : 2,
                                   yardstick.straight ? 16 : 2);
  KernelPlan plan{.shape = Shape::pinned,
                  .steps = steps,
                  .operand_words = yardstick.used_words,
                  .result_words = yardstick.computed_words};
  Rounds rounds{{latency_pair(plan, &KernelPlan::steps)}};
  if (std::exchange(plan.steps, 1) > 1) rounds.push_back({latency_pair(plan, &KernelPlan::steps)});
  return rounds;
}

Rounds plan_latency(const Yardstick& yardstick, bool is_fed) {
  // Where time cannot depend on values, the fed chain is the direct one, which may fold.
  if (is_fed && !(yardstick.fixed_time && invites_folding(yardstick))) {
    Candidate fed = chained_latency(yardstick, Shape::fed, yardstick.operand_words,
                                    copies_in(latency_instructions, yardstick, 2, 32));
    // The loop's own cost hides behind a global load, and a difference would only double the caches' noise.
    if (yardstick.uses_global_memory) fed.kernels.erase(fed.kernels.begin());
    return {{fed}};
  }
  if (yardstick.computed_words.empty()) return back_to_back_latency(yardstick);

  Rounds rounds = plan_pinned_latency(yardstick);
  const std::vector<Word> words = chain_words(yardstick);
  if (words.empty() || !has_one_end(yardstick)) return rounds;
  const unsigned steps = copies_in(latency_instructions, yardstick, is_long(yardstick) ? 1 : 2, latency_instructions);
  const Candidate direct = chained_latency(yardstick, Shape::direct, words, steps);
  Candidate guarded = chained_latency(yardstick, Shape::guarded, words, steps);
  // Each change of pipe would cost the chain a cycle.
  for (KernelPlan& plan : guarded.kernels)
    plan.ballast = has_two_pipes(yardstick) ? plan.steps + 2 * bookkeeping_surplus : 0;
  if (!can_guard(yardstick)) {
    // Should the copies fuse, the pinned loops are next. Compiling them now saves a round.
    if (!invites_folding(yardstick)) rounds.emplace(rounds.begin());
    rounds[0].insert(rounds[0].begin(), direct);
    return rounds;
  }
  const bool folds = invites_folding(yardstick);
  rounds[0].insert(rounds[0].begin(), folds ? direct : guarded);
  rounds.insert(rounds.begin(), {folds ? guarded : direct});
  return rounds;
}

}  // namespace opclock
