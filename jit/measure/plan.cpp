#include "jit/measure/plan.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include "templates/protocol.h"

namespace opclock {
namespace {

/// A latency loop is long enough for its branch to cancel, and short enough for the instruction cache.
constexpr unsigned latency_instructions = 64;
constexpr unsigned throughput_instructions = 256;
/// Wider values take long to compile, and leave no registers for a second chain.
constexpr unsigned most_chain_words = 16;
/// How many more integer instructions than multiplies a timed kernel has outside its loop.
constexpr unsigned bookkeeping_surplus = 15;
constexpr unsigned harness_registers = 14;
/// A warp has seven predicates, and the loop needs two.
constexpr unsigned free_predicates = 4;

unsigned copies_in(unsigned instructions, const Yardstick& yardstick, unsigned least, unsigned most) {
  return std::clamp(std::bit_floor(instructions / std::max(1U, yardstick.inline_work)), least, most);
}

/// Whether one copy of the work is enough for the loop's own cost to vanish beside it.
bool is_long(const Yardstick& yardstick) { return yardstick.inline_work > 400; }

unsigned bools_in(const std::vector<Word>& words) {
  return static_cast<unsigned>(std::ranges::count(words, WordKind::boolean, &Word::kind));
}

/// How many copies with `each` registers of their own fit beside the work's, in a block of `threads`.
unsigned copies_that_fit(const Yardstick& yardstick, unsigned each, unsigned threads) {
  const unsigned available = std::min(255U, 65536 / threads);
  const unsigned shared = harness_registers + std::max(yardstick.registers, each) - each;
  return available > shared ? (available - shared) / std::max(1U, each) : 0;
}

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

/// The words of the first operand that a direct chain can run through, if there is one.
std::vector<Word> chain_words(const Yardstick& yardstick) {
  for (unsigned operand = 0; operand < protocol::max_operands && yardstick.fixed_time; ++operand) {
    std::vector<Word> words = words_of(yardstick, operand);
    if ((yardstick.feeds_all >> operand & 1U) != 0 && !words.empty() && takes_result(yardstick, words)) return words;
  }
  return {};
}

/// The words of all used operands, if there are several and each can take the result.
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

template <class Test>
bool all_work(const Yardstick& yardstick, Test test) {
  return std::ranges::all_of(yardstick.loop.with_role(Role::work),
                             [&](NodeId id) { return test(yardstick.loop.instruction(id)); });
}

bool is_add(const Instruction& instruction) {
  return instruction.opcode.contains("IADD") || instruction.has("IADD") || instruction.has("X");
}

/// Whether the work is one add, negation, left shift or multiply by a constant, which the integer and multiply pipes
/// can both run.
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

/// Whether ptxas is likely to fold neighbouring copies, or to fuse one's last multiply with the next one's first add.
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

/// ptxas pairs up the 16-bit arithmetic of neighbouring chains, so such code must have a thread to itself.
bool has_scalar_halves(const Yardstick& yardstick) {
  return std::ranges::contains(yardstick.result_words, WordKind::bits16, &Word::kind);
}

/// Whether ptxas will predicate a guarded copy rather than branch round it. Half arithmetic is inline PTX, which it
/// will not.
bool can_guard(const Yardstick& yardstick) { return yardstick.work <= 3 && yardstick.count(OpClass::half) == 0; }

/// How many copies make a loop in which its own three instructions cost under 1%. They take issue slots and turns of
/// the integer pipe, so they matter less beside work that waits for a slower one.
unsigned throughput_copies(const Yardstick& yardstick) {
  const unsigned slow = yardstick.count(OpClass::special) + yardstick.count(OpClass::warp) +
                        yardstick.count(OpClass::tensor) + yardstick.count(OpClass::wide_multiply);
  const unsigned slots = std::max({yardstick.work, 4 * slow, 2 * yardstick.count(OpClass::float64)});
  return std::max(1U, std::bit_floor(throughput_instructions / slots));
}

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
  if (!rotating.empty() && (chain.empty() || all_work(yardstick, is_add))) {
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
  // A bool that the copies share stays in a predicate. One of their own has to be tested for each evaluation.
  std::vector<Word> unshared = words;
  if (std::erase_if(unshared, [](const Word& word) { return word.kind == WordKind::boolean; }) > 0) {
    rounds[first].push_back(independent_throughput(yardstick, unshared, 32, protocol::max_threads));
  }
  // Half the copies, in one group, for code that spills or that ptxas moves into the branch between groups.
  KernelPlan& fewer = full.kernels.front();
  if (std::exchange(fewer.steps, 1) == 1 || yardstick.registers > 16) fewer.chains /= 2;
  if (fewer.chains > 1) rounds[2].push_back(full);
  // Even then, ptxas may move arithmetic that only follows a load into the branch.
  fewer.renews_results = true;
  if (yardstick.count(OpClass::load) > 0 && yardstick.work > 1) rounds[2].push_back(full);
  rounds[has_scalar_halves(yardstick) ? first : 2].push_back(
      independent_throughput(yardstick, words, 1, protocol::max_threads));
  rounds[3].push_back(independent_throughput(yardstick, words, 1, 256));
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
  const unsigned steps =
      copies_in(latency_instructions, yardstick, is_long(yardstick) && !is_fed ? 1 : 2, latency_instructions);
  // Where time cannot depend on values, the fed chain is the direct one, which may fold.
  if (is_fed && !(yardstick.fixed_time && invites_folding(yardstick))) {
    Candidate fed = chained_latency(yardstick, Shape::fed, yardstick.operand_words, std::min(steps, 32U));
    // The loop's own cost hides behind a global load, and a difference would only double the caches' noise.
    if (yardstick.uses_global_memory) fed.kernels.erase(fed.kernels.begin());
    return {{fed}};
  }
  if (yardstick.computed_words.empty()) return back_to_back_latency(yardstick);

  Rounds rounds = plan_pinned_latency(yardstick);
  const std::vector<Word> words = chain_words(yardstick);
  if (words.empty() || !has_one_end(yardstick)) return rounds;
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
