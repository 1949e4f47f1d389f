#include <algorithm>
#include <bit>
#include <utility>

#include "jit/measure/plan.hpp"
#include "jit/measure/work_traits.hpp"
#include "templates/protocol.h"

namespace opclock {
namespace {

constexpr unsigned throughput_instructions = 256;
/// A warp has seven predicates, and the loop needs two.
constexpr unsigned free_predicates = 4;

unsigned bools_in(const std::vector<Word>& words) {
  return static_cast<unsigned>(std::ranges::count(words, WordKind::boolean, &Word::kind));
}

/// ptxas pairs up the 16-bit arithmetic of neighbouring chains, so such code must have a thread to itself.
bool has_scalar_halves(const Yardstick& yardstick) {
  return std::ranges::contains(yardstick.result_words, WordKind::bits16, &Word::kind);
}

/// Whether a load or a branch is followed by a last step with one input, such as the add of `a / b + 1`. ptxas tends to
/// move that to where the result is used, since it costs no register.
bool has_movable_end(const Yardstick& yardstick) {
  if (yardstick.straight && yardstick.count(OpClass::load) == 0) return false;
  const NodeId last = yardstick.loop.with_role(Role::work).back();
  const auto& reads = yardstick.loop.graph[last].access.reads;
  return is_arithmetic(yardstick.loop.class_of(last)) && yardstick.loop.steps[last].controllers.empty() &&
         std::ranges::all_of(reads, [&](const RegisterUse& use) { return use.operand == reads.front().operand; });
}

/// How many copies make a loop in which its own three instructions cost under 1%. They take issue slots and turns of
/// the integer pipe, so they matter less beside work that waits for a slower one.
unsigned throughput_copies(const Yardstick& yardstick) {
  const unsigned slow = yardstick.count(OpClass::special) + yardstick.count(OpClass::warp) +
                        yardstick.count(OpClass::tensor) + yardstick.count(OpClass::wide_multiply);
  const unsigned slots = std::max({yardstick.work, 4 * slow, 2 * yardstick.count(OpClass::float64)});
  return std::max(1U, std::bit_floor(throughput_instructions / slots));
}

Candidate throughput(KernelPlan plan) {
  plan.name = "opclock_throughput";
  return {Figure::throughput, {std::move(plan)}};
}

Candidate chained_throughput(const Yardstick& yardstick, Shape shape, std::vector<Word> words, unsigned most_chains) {
  const unsigned each = registers_of(words);
  unsigned threads = protocol::max_threads;
  while (threads > 256 && copies_that_fit(yardstick, each, threads) == 0) threads /= 2;
  const unsigned copies = throughput_copies(yardstick);
  const unsigned chains =
      std::clamp(std::bit_floor(copies_that_fit(yardstick, each, threads) / 2), 1U, std::min(most_chains, copies));
  // After a whole number of rotations each value is back in its register, with no move.
  const auto period = static_cast<unsigned>(words.size() / yardstick.result_words.size());
  const unsigned steps = (copies / chains + period - 1) / period * period;
  KernelPlan plan{"", shape, chains, steps, threads, std::move(words), yardstick.result_words};
  // A wide multiply takes two turns of its pipe, which ptxas does not count when it shares out the rest.
  if (has_two_pipes(yardstick) || (yardstick.count(OpClass::wide_multiply) > 0 && chains > 2))
    plan.ballast = bookkeeping_surplus;
  return throughput(std::move(plan));
}

Candidate independent_throughput(const Yardstick& yardstick, std::vector<Word> words, unsigned most_chains,
                                 unsigned most_threads, bool joins = false) {
  const unsigned each = registers_of(words) + registers_of(yardstick.result_words);
  const unsigned bools = std::max(bools_in(words), joins ? 0 : bools_in(yardstick.result_words));
  // Branches and loads need many warps to hide them; straight code gains more from a long group between branches.
  const unsigned wanted =
      std::min({most_chains, copies_in(yardstick.straight ? 128 : 512, yardstick, 1, yardstick.straight ? 32 : 4),
                bools == 0 ? most_chains : std::max(1U, free_predicates / bools)});
  const unsigned enough = yardstick.fixed_time ? wanted : 1;
  unsigned threads = most_threads;
  while (threads > 512 && copies_that_fit(yardstick, each, threads) < enough) threads /= 2;
  if (copies_that_fit(yardstick, each, threads) == 0) threads = 256;
  const unsigned chains = std::clamp(copies_that_fit(yardstick, each, threads), 1U, wanted);
  // Of more than two groups, ptxas moves some into the branch. A lone evaluation has a guard against that.
  const unsigned most_steps = chains == 1 ? 16 : joins || bools > 0 || chains > 16 ? 1 : 2;
  const unsigned group = chains * std::max(1U, yardstick.inline_work);
  const unsigned steps =
      std::clamp(((yardstick.straight && yardstick.work < 8 ? 120 : 48) + group - 1) / group, 1U, most_steps);
  return throughput(
      {"", Shape::independent, chains, steps, threads, std::move(words), yardstick.result_words, false, joins});
}

Rounds fed_throughput(const Yardstick& yardstick) {
  Rounds rounds;
  for (const unsigned threads : {protocol::max_threads, 256U}) {
    rounds.push_back({throughput({"", Shape::fed, 1, copies_in(latency_instructions, yardstick, 1, 32), threads,
                                  yardstick.operand_words, yardstick.result_words})});
  }
  return rounds;
}

/// Adds the chains to the first two rounds, and says whether one in the first is likely to pass.
bool add_chains(const Yardstick& yardstick, Rounds& rounds) {
  const std::vector<Word> chain = chain_words(yardstick);
  const std::vector<Word> rotating = rotating_words(yardstick);
  // Adds can use two pipes, but ptxas does not always spread those that have a guard.
  if (!rotating.empty() && (chain.empty() || only_adds(yardstick))) {
    rounds[0].push_back(chained_throughput(yardstick, Shape::rotating, rotating, has_scalar_halves(yardstick) ? 1 : 4));
  }
  if (chain.empty()) return false;

  const bool folds = invites_folding(yardstick);
  const bool guards_first = folds && can_guard(yardstick);
  // Packed halves alternate between two pipes, and need more chains to issue in every cycle.
  const unsigned chains = has_scalar_halves(yardstick) ? 1 : yardstick.count(OpClass::half) > 0 ? 16 : 8;
  auto& direct_round = rounds[guards_first && yardstick.work == 1 ? 1 : 0];
  direct_round.push_back(chained_throughput(yardstick, Shape::direct, chain, chains));
  // The rate of wide multiplies depends on how they interleave with the rest.
  if (yardstick.count(OpClass::wide_multiply) > 0 && yardstick.work > 1) {
    direct_round.push_back(chained_throughput(yardstick, Shape::direct, chain, 2));
  }
  if (can_guard(yardstick))
    rounds[guards_first ? 0 : 1].push_back(chained_throughput(yardstick, Shape::guarded, chain, 4));
  return guards_first || !folds;
}

/// Adds the independent shape to round `first`, and smaller kinds of it to the last two.
void add_independent(const Yardstick& yardstick, std::size_t first, Rounds& rounds) {
  const std::vector<Word>& words = yardstick.used_words;
  Candidate full = independent_throughput(yardstick, words, 32, protocol::max_threads);
  rounds[first].push_back(full);
  if (yardstick.result_words.size() == 1 && bools_in(yardstick.result_words) == 1) {
    rounds[first].push_back(independent_throughput(yardstick, words, 32, protocol::max_threads, true));
  }
  if (has_movable_end(yardstick)) {
    KernelPlan& renewing = rounds[first].emplace_back(full).kernels.front();
    renewing.renews_results = true;
    renewing.steps = 1;
  }
  // A bool that the copies share stays in a predicate. One of their own has to be tested for each evaluation.
  std::vector<Word> unshared = words;
  if (std::erase_if(unshared, [](const Word& word) { return word.kind == WordKind::boolean; }) > 0) {
    rounds[first].push_back(independent_throughput(yardstick, unshared, 32, protocol::max_threads));
  }
  // Half the copies, in one group, for code that spills or that ptxas moves into the branch between groups.
  KernelPlan& fewer = full.kernels.front();
  if (std::exchange(fewer.steps, 1) == 1 || yardstick.registers > 16) fewer.chains /= 2;
  if (fewer.chains > 1) rounds[2].push_back(full);
  rounds[has_scalar_halves(yardstick) ? first : 2].push_back(
      independent_throughput(yardstick, words, 1, protocol::max_threads));
  rounds[3].push_back(independent_throughput(yardstick, words, 1, 256));
}

}  // namespace

Rounds plan_throughput(const Yardstick& yardstick, bool is_fed) {
  // Where time cannot depend on values, it makes no difference whether they move.
  if (is_fed && !yardstick.fixed_time) return fed_throughput(yardstick);
  Rounds rounds(4);
  const bool has_good_chain = add_chains(yardstick, rounds);
  add_independent(yardstick, has_good_chain && yardstick.work <= 3 ? 1 : 0, rounds);
  std::erase_if(rounds, [](const auto& candidates) { return candidates.empty(); });

  const auto is_signed_narrow = [](const Word& word) {
    return word.kind == WordKind::signed8 || word.kind == WordKind::signed16;
  };
  if (yardstick.fixed_time && std::ranges::any_of(yardstick.used_words, is_signed_narrow)) {
    std::vector<Candidate> positive = rounds.front();
    for (Candidate& candidate : positive) candidate.kernels.front().positive = true;
    rounds.insert(rounds.begin(), std::move(positive));
  }
  return rounds;
}

Candidate with_chains(const Yardstick& yardstick, KernelPlan best, unsigned chains) {
  const unsigned copies =
      best.shape == Shape::independent ? copies_in(latency_instructions, yardstick, 1, 16) : best.copies();
  const auto period =
      static_cast<unsigned>(best.shape == Shape::rotating ? best.operand_words.size() / best.result_words.size() : 1);
  best.chains = chains;
  best.steps = std::max(1U, copies / chains / period) * period;
  return throughput(std::move(best));
}

}  // namespace opclock
