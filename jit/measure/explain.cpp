#include "jit/measure/explain.hpp"

#include <algorithm>
#include <future>

namespace opclock {

OperandKernels build_operand_kernels(const Tools& tools, const Subject& subject) {
  const auto build_for = [&](unsigned operand) {
    auto loop = find_timed_loop(subject.yardstick.loop.code, {.changing = 1U << operand});
    if (!loop) return std::vector<Built>();
    const Yardstick yardstick = make_yardstick(std::move(*loop));
    if (yardstick.computed_words.empty()) return std::vector<Built>();
    return build_rounds(tools, subject, yardstick, plan_latency(yardstick, false));
  };
  std::vector<std::pair<unsigned, std::future<std::vector<Built>>>> building;
  for (unsigned operand = 0; operand < protocol::max_operands; ++operand) {
    if ((subject.yardstick.loop.changing >> operand & 1U) != 0)
      building.emplace_back(operand, std::async(std::launch::async, build_for, operand));
  }
  OperandKernels kernels;
  for (auto& [operand, future] : building) kernels[operand] = future.get();
  return kernels;
}

std::expected<std::vector<OperandLatency>, Error> measure_operand_latency(Bench& bench, const OperandKernels& kernels) {
  std::vector<OperandLatency> latencies;
  for (const auto& [operand, tried] : kernels) {
    const Built* best = best_latency(tried);
    if (best == nullptr) continue;
    const auto timings = bench.time(trials_of(bench, *best));
    if (!timings) return std::unexpected(timings.error());
    if (const auto latency = latency_from(*best, *timings)) latencies.push_back({operand, latency->value});
  }
  return latencies;
}

std::expected<std::vector<ParallelismPoint>, Error> measure_parallelism(const Tools& tools, Bench& bench,
                                                                        const Subject& subject,
                                                                        const KernelPlan& best) {
  std::vector<Candidate> candidates;
  for (unsigned chains = 1; chains <= std::min(best.chains, 8U); chains *= 2)
    candidates.push_back(with_chains(subject.yardstick, best, chains));

  std::vector<ParallelismPoint> points;
  for (const Built& built : build_rounds(tools, subject, subject.yardstick, {candidates})) {
    if (built.flaw) continue;
    std::vector<Trial> trials;
    for (unsigned threads = 32; threads <= best.threads; threads *= 2)
      trials.emplace_back(bench.trial(built.kernels.back())).threads = threads;
    const auto timings = bench.time(trials);
    if (!timings) return std::unexpected(timings.error());
    for (std::size_t at = 0; at < trials.size(); ++at) {
      if (const auto rate = throughput_from(built, trials[at].threads, (*timings)[at]))
        points.push_back({trials[at].threads / 32, built.plan().chains, rate->value});
    }
  }
  return points;
}

}  // namespace opclock
