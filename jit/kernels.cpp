#include "jit/kernels.hpp"

#include <algorithm>
#include <future>

#include "jit/experiments/plan.hpp"

namespace opclock {

std::expected<Kernels, Error> build_kernels(const Toolchain& tools, const Request& request,
                                            const Evaluation& evaluation, bool for_gpu) {
  Kernels kernels;
  const bool can_time = !evaluation.reference.work.empty() && !evaluation.features().has_tcgen05;
  const auto start = [&](auto plan, const Evaluation& timed) {
    return std::async(std::launch::async,
                      [&, plan] { return build_rounds(tools, timed, can_time ? plan(timed) : Rounds()); });
  };
  std::optional<Evaluation> still;
  if (for_gpu && evaluation.moves_through_memory() && evaluation.surveys_memory() &&
      evaluation.reference.reads_global_memory)
    still = evaluation.standing_still();
  auto throughputs = start(plan_throughput, evaluation);
  auto latencies = start(plan_latency, evaluation);
  auto still_latencies = still ? start(plan_latency, *still) : std::future<std::vector<Candidate>>();
  std::future<std::expected<AccuracyModules, Error>> accuracy;
  if (request.accuracy)
    accuracy = std::async(std::launch::async, [&] { return build_accuracy_modules(tools, request, evaluation); });
  if (for_gpu) {
    auto clock = tools.assemble(evaluation.snippet(), clock_kernel(evaluation.module().target));
    if (!clock) return std::unexpected(clock.error());
    kernels.clock_cubin = std::move(*clock);
    if (evaluation.features().has_bulk_copy) {
      if (auto counting = tools.assemble(evaluation.snippet(), counting_kernel(evaluation)))
        kernels.counting_cubin = std::move(*counting);
    }
    if (!evaluation.snippet().fed && std::ranges::contains(request.explain, "operands"))
      kernels.by_operand = build_operand_kernels(tools, evaluation);
  }
  kernels.latencies = latencies.get();
  kernels.throughputs = throughputs.get();
  if (still) kernels.still_latencies = still_latencies.get();
  if (tools.control.stop.stop_requested()) return std::unexpected(cancelled());
  if (!accuracy.valid()) return kernels;
  auto modules = accuracy.get();
  if (!modules) return std::unexpected(modules.error());
  kernels.accuracy = std::move(*modules);
  return kernels;
}

std::string verdict_on(const Evaluation& evaluation, const Kernels& kernels) {
  if (evaluation.reference.is_free) return "free";
  return best_of(kernels.latencies) != nullptr || best_of(kernels.throughputs) != nullptr ? "verified" : "unverified";
}

}  // namespace opclock
