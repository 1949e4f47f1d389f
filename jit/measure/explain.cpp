#include "jit/measure/explain.hpp"

#include <algorithm>
#include <future>

#include "jit/experiments/plan.hpp"

namespace opclock {

OperandKernels build_operand_kernels(const Toolchain& tools, const Evaluation& evaluation) {
  const auto build_for = [&](unsigned operand) -> std::optional<Candidate> {
    const auto alone = build_evaluation(tools, evaluation.program, operand_bit(operand));
    if (!alone || !alone->reference.is_dependent) return std::nullopt;
    const std::vector<Candidate> tried = build_rounds(tools, *alone, plan_latency(*alone));
    const Candidate* best = best_of(tried);
    return best == nullptr ? std::nullopt : std::optional(*best);
  };
  std::map<unsigned, std::future<std::optional<Candidate>>> building;
  for (unsigned operand = 0; operand < evaluation.snippet().operands.size(); ++operand) {
    if ((evaluation.reference.changing & operand_bit(operand)) != 0)
      building[operand] = std::async(std::launch::async, build_for, operand);
  }
  OperandKernels kernels;
  for (auto& [operand, future] : building) {
    if (auto candidate = future.get()) kernels.emplace(operand, std::move(*candidate));
  }
  return kernels;
}

std::expected<std::map<unsigned, double>, Error> measure_operand_latency(Bench& bench, const OperandKernels& kernels) {
  std::map<unsigned, double> latencies;
  for (const auto& [operand, candidate] : kernels) {
    const auto timings = bench.time({bench.trial(candidate)});
    if (!timings) return std::unexpected(timings.error());
    if (const auto latency = latency_from(candidate, timings->front())) latencies[operand] = latency->value;
  }
  return latencies;
}

std::expected<std::vector<result::ParallelismPoint>, Error> measure_parallelism(const Toolchain& tools, Bench& bench,
                                                                                const Evaluation& evaluation,
                                                                                const Experiment& best) {
  constexpr unsigned most_groups = 16;
  Round round;
  Layout layout = best.layout();
  const LoopSize size = layout.loops.front();
  for (unsigned chains = 1; chains <= std::min(size.chains, 8U); chains *= 2) {
    // A multiple of the steps keeps a rotation whole.
    const unsigned steps = size.steps * (size.chains / chains);
    layout.loops = {{chains, best.is_dependent() ? steps : std::min(steps, most_groups)}};
    round.push_back(best.resized(layout));
  }
  std::vector<result::ParallelismPoint> points;
  for (const Candidate& candidate : build_rounds(tools, evaluation, {round})) {
    if (!candidate.proof) continue;
    std::vector<Trial> trials;
    for (unsigned threads = 32; threads <= candidate.threads; threads *= 2) {
      Trial& trial = trials.emplace_back(bench.trial(candidate));
      trial.threads = threads;
      trial.fills_gpu = false;
    }
    const auto timings = bench.time(trials);
    if (!timings) return std::unexpected(timings.error());
    for (std::size_t at = 0; at < trials.size(); ++at) {
      if (const auto rate = throughput_from(candidate, trials[at].threads, (*timings)[at]))
        points.push_back({trials[at].threads / 32, candidate.layout().loops.front().chains, rate->value});
    }
  }
  return points;
}

}  // namespace opclock
