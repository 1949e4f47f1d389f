#include "jit/report/report.hpp"

#include <algorithm>

#include "jit/measure/kernel_source.hpp"
#include "jit/measure/values.hpp"
#include "jit/proof/stall_counts.hpp"
#include "jit/report/listing.hpp"
#include "jit/report/pipes.hpp"
#include "jit/report/rounding.hpp"
#include "jit/report/standalone.hpp"

namespace opclock {
namespace {

Json kernel_entry(const Built& built, const BuiltKernel& kernel) {
  return {{"name", kernel.plan.name},
          {"role", built.figure == Figure::latency ? "latency" : "throughput"},
          {"shape", name_of(kernel.plan.shape)},
          {"copies", kernel.plan.copies()},
          {"threads", kernel.plan.threads},
          {"accepted", !built.flaw},
          {"reason", built.flaw ? Json(*built.flaw) : Json()},
          {"sass", kernel.code ? kernel_listing(*kernel.code) : ""}};
}

/// How far the harness itself may have moved a figure, as a share of it.
double margin_of(const Measured& measured) {
  const Built& built = *measured.built;
  if (built.figure == Figure::latency) {
    // The loop's branch cancels to within about two cycles, and a link on another pipe can cost one.
    const double cycles = 2.0 / built.kernels.front().plan.copies() + (built.plan().shape == Shape::pinned ? 1 : 0);
    return cycles / measured.value;
  }
  const auto& loop = built.kernels.back().loop;
  return loop ? harness_share(*loop) : 0;
}

Json with_samples(Json object, const Measured& measured) {
  object["spread"] = significant(measured.spread, 2);
  object["margin"] = significant(margin_of(measured), 2);
  object["shape"] = name_of(measured.built->plan().shape);
  object["samples"] = measured.samples;
  object["dropped"] = measured.dropped;
  return object;
}

}  // namespace

Report::Report(const std::string& arch, Json toolchain) {
  for (const char* member :
       {"verdict", "latency", "throughput", "clock_mhz", "estimate", "value", "value_cases", "bound", "operand_latency",
        "parallelism", "accuracy", "sass", "arch", "gpu", "toolchain", "timings_ms", "notes", "error"}) {
    result_[member] = nullptr;
  }
  result_["arch"] = arch;
  result_["toolchain"] = std::move(toolchain);
  result_["notes"] = Json::array();
  artifacts_ = {{"kernels", Json::array()}, {"ptx", nullptr}, {"source", nullptr}};
}

void Report::note(const Note& note) { result_["notes"].push_back({{"code", note.code}, {"message", note.message}}); }

void Report::lap(std::string_view stage) {
  const Clock::time_point now = Clock::now();
  result_["timings_ms"][stage] =
      hundredths(std::chrono::duration<double, std::milli>(now - std::exchange(lap_start_, now)).count());
}

void Report::add_subject(const Subject& subject) {
  result_["sass"] = evaluation_listing(subject.yardstick);
  for (const Note& found : notes_on_code(subject)) note(found);
  artifacts_["ptx"] = subject.once.ptx;
  artifacts_["source"] = subject.problem.source.text();
  artifacts_["kernels"].push_back({{"name", once_kernel_name},
                                   {"role", "once"},
                                   {"shape", nullptr},
                                   {"copies", 1},
                                   {"threads", nullptr},
                                   {"accepted", true},
                                   {"reason", nullptr},
                                   {"sass", kernel_listing(*subject.yardstick.loop.code)}});
}

void Report::add_kernels(const Subject& subject, const std::vector<Built>& latencies,
                         const std::vector<Built>& throughputs) {
  for (const auto* tried : {&latencies, &throughputs}) {
    for (const Built& built : *tried) {
      for (const BuiltKernel& kernel : built.kernels) artifacts_["kernels"].push_back(kernel_entry(built, kernel));
    }
  }
  artifacts_["harness"] = standalone_harness();
  artifacts_["standalone"] = standalone_parts(subject, result_.at("arch"), latencies, throughputs);
  const Built* latency = best_latency(latencies);
  const auto adapters = [](const Built& built) {
    const auto& loop = built.kernels.back().loop;
    return built.flaw || !loop ? 1e9
                               : static_cast<double>(loop->with_role(Role::adapter).size()) / built.plan().copies();
  };
  const auto cleanest = std::ranges::min_element(throughputs, {}, adapters);
  const Built* throughput = cleanest == throughputs.end() || cleanest->flaw ? nullptr : &*cleanest;
  expects_latency_ = latency != nullptr;
  expects_throughput_ = throughput != nullptr;
  result_["verdict"] = subject.yardstick.work == 0               ? "free"
                       : expects_latency_ || expects_throughput_ ? "verified"
                                                                 : "unverified";
  for (const Note& found : notes_on_kernels(subject, Figure::latency, latency, latencies)) note(found);
  for (const Note& found : notes_on_kernels(subject, Figure::throughput, throughput, throughputs)) note(found);
  if (const auto cycles = latency == nullptr ? std::nullopt : estimate_cycles(*latency))
    result_["estimate"] = {{"cycles", hundredths(*cycles)}};
}

void Report::add_gpu(const GpuInfo& gpu) {
  result_["gpu"] = {
      {"name", gpu.name}, {"uuid", gpu.uuid}, {"arch", gpu.arch}, {"sm_count", gpu.sm_count}, {"driver", gpu.driver}};
}

void Report::add_value(const Subject& subject, std::span<const protocol::Leaf> leaves) {
  const std::string result = value_text(leaves, protocol::result_index);
  Json operands = Json::object();
  for (unsigned at = 0; at < subject.problem.operands.size(); ++at)
    operands[subject.problem.operands[at]] = value_text(leaves, at);
  result_["value"] = {{"result", result.empty() ? Json() : Json(result)}, {"operands", std::move(operands)}};
  if (const OperandMask kept = unprobed_operands(subject, leaves); kept != 0 && !subject.problem.fed) {
    note({"not_probed",
          std::format(
              "Other values of {} were not tried, since they could form a bad address, trap, or make a loop run on.",
              operand_names(subject.problem, kept))});
  }
}

Json Report::cycles_and_ns(Json object, double cycles) const {
  object["cycles"] = hundredths(cycles);
  object["ns"] = significant(hundredths(cycles) * 1000 / result_.at("clock_mhz").get<double>(), 5);
  return object;
}

void Report::add_figures(const Subject& subject, const Figures& figures, std::optional<double> clock_mhz) {
  if (clock_mhz) result_["clock_mhz"] = significant(*clock_mhz, 5);
  if (figures.latency) {
    result_["latency"] = with_samples(cycles_and_ns({}, figures.latency->value), *figures.latency);
    result_["latency"]["kind"] =
        figures.latency->built->plan().shape == Shape::independent ? "back_to_back" : "dependent";
  }
  if (figures.throughput) {
    const BuiltKernel& kernel = figures.throughput->built->kernels.back();
    const Json per_second = figures.per_second ? Json(significant(*figures.per_second, 4)) : Json();
    result_["throughput"] =
        with_samples({{"per_cycle_per_sm", significant(figures.throughput->value, 5)}, {"per_second", per_second}},
                     *figures.throughput);
    result_["throughput"]["threads"] = kernel.plan.threads;
    if (kernel.loop && subject.yardstick.straight) {
      result_["bound"] = throughput_bound(*kernel.loop, kernel.plan.copies(), result_.at("arch").get<std::string>(),
                                          figures.throughput->value);
    }
  }
  if ((expects_latency_ && !figures.latency) || (expects_throughput_ && !figures.per_second)) {
    note({"disturbed",
          "A figure is missing because its samples never agreed: another process was using the GPU, or the code's own "
          "time varies widely."});
  }
}

void Report::add_value_cases(const Subject& subject, const std::vector<ValueCase>& cases) {
  result_["value_cases"] = Json::array();
  for (const auto& [value_class, operand, value, cycles] : cases) {
    result_["value_cases"].push_back(cycles_and_ns(
        {{"class", value_class}, {"operand", subject.problem.operands.at(operand)}, {"value", value}}, cycles));
  }
}

void Report::add_operand_latency(const Subject& subject, const std::vector<OperandLatency>& latencies) {
  result_["operand_latency"] = Json::array();
  for (const auto& [operand, cycles] : latencies)
    result_["operand_latency"].push_back(cycles_and_ns({{"operand", subject.problem.operands.at(operand)}}, cycles));
}

void Report::add_parallelism(const std::vector<ParallelismPoint>& points) {
  result_["parallelism"] = Json::array();
  for (const auto& [warps, chains, rate] : points)
    result_["parallelism"].push_back(
        {{"warps", warps}, {"chains", chains}, {"per_cycle_per_sm", significant(rate, 4)}});
}

Outcome Report::finish(std::string status) {
  lap_start_ = start_;
  lap("total");
  return {std::move(status), std::move(result_), std::move(artifacts_)};
}

Outcome Report::fail(const Error& error) {
  Json diagnostics = Json::array();
  for (const auto& [field, line, column, message] : error.diagnostics) {
    diagnostics.push_back({{"field", field}, {"line", line}, {"column", column}, {"message", message}});
  }
  result_["error"] = {{"code", error.code}, {"message", error.message}, {"diagnostics", std::move(diagnostics)}};
  return finish(error.code == "cancelled" ? "cancelled" : "failed");
}

}  // namespace opclock
