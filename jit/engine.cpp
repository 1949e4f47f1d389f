#include "jit/engine.hpp"

#include <algorithm>
#include <cctype>
#include <format>
#include <future>

#include "jit/accuracy/summary.hpp"
#include "jit/experiments/plan.hpp"
#include "jit/measure/explain.hpp"
#include "jit/report/report.hpp"
#include "jit/result/json.hpp"
#include "jit/source/headers.hpp"

namespace opclock {
namespace {

constexpr std::string_view default_arch = "sm_90";
/// Goes up when a change of method moves figures.
constexpr int engine_version = 2;

using Done = std::expected<void, Error>;

/// "sm_90a" is for the same GPUs as "sm_90".
std::string_view without_suffix(std::string_view arch) { return arch.substr(0, arch.find_last_of("0123456789") + 1); }

/// The kernels of a run, with the proof's judgement.
struct Kernels {
  std::vector<Candidate> latencies;
  std::vector<Candidate> throughputs;
  std::string clock_cubin;
  std::optional<AccuracyModules> accuracy;
  std::optional<OperandKernels> by_operand;
};

std::expected<Kernels, Error> build_kernels(const Toolchain& tools, const Request& request,
                                            const Evaluation& evaluation, bool for_gpu) {
  Kernels kernels;
  const auto start = [&](auto plan) {
    return std::async(std::launch::async, [&, plan] {
      return build_rounds(tools, evaluation, evaluation.reference.work.empty() ? Rounds() : plan(evaluation));
    });
  };
  auto throughputs = start(plan_throughput);
  auto latencies = start(plan_latency);
  std::future<std::expected<AccuracyModules, Error>> accuracy;
  if (request.accuracy)
    accuracy = std::async(std::launch::async, [&] { return build_accuracy_modules(tools, request, evaluation); });
  if (for_gpu) {
    auto clock = tools.assemble(evaluation.snippet(), clock_kernel(evaluation.module().target));
    if (!clock) return std::unexpected(clock.error());
    kernels.clock_cubin = std::move(*clock);
    if (!evaluation.snippet().fed && std::ranges::contains(request.explain, "operands"))
      kernels.by_operand = build_operand_kernels(tools, evaluation);
  }
  kernels.latencies = latencies.get();
  kernels.throughputs = throughputs.get();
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

Done explain(const Toolchain& tools, Bench& bench, const Request& request, const Evaluation& evaluation,
             const Kernels& kernels, const Figures& figures, Report& report) {
  if (figures.latency && kernels.by_operand) {
    const auto latencies = measure_operand_latency(bench, *kernels.by_operand);
    if (!latencies) return std::unexpected(latencies.error());
    report.add_operand_latency(evaluation, *latencies);
  }
  if (figures.throughput && std::ranges::contains(request.explain, "parallelism")) {
    auto points = measure_parallelism(tools, bench, evaluation, *figures.throughput->candidate->experiment);
    if (!points) return std::unexpected(points.error());
    report.add_parallelism(std::move(*points));
  }
  return {};
}

Done measure_accuracy(Bench& bench, const AccuracyRequest& wanted, const AccuracyModules& modules, Report& report) {
  const AccuracyGpu gpu{[&](GpuJob job) { return bench.run(std::move(job)); }, bench.gpu().sm_count, bench.writes()};
  const auto findings = check_accuracy(gpu, modules, wanted);
  if (!findings) return std::unexpected(findings.error());
  report.result.accuracy = accuracy_summary(*findings, modules.operands, wanted);
  report.note(notes_on_accuracy(*findings));
  report.lap("accuracy");
  return {};
}

Done measure(const Toolchain& tools, Bench& bench, const Request& request, const Evaluation& evaluation,
             const Kernels& kernels, Report& report) {
  // One evaluation first: code that faults or never ends does so here, once.
  const auto readings = bench.launch({{&evaluation.cubin}});
  if (!readings) return std::unexpected(readings.error());
  const std::vector<std::uint64_t>& row = readings->front().row;
  report.add_value(evaluation, row);

  const auto figures = measure_figures(bench, evaluation, best_of(kernels.latencies), usable(kernels.throughputs));
  if (!figures) return std::unexpected(figures.error());
  report.add_figures(*figures, bench.clock_mhz());
  if (probed_operands(evaluation) != 0 && figures->latency)
    report.add_value_cases(evaluation, measure_value_cases(bench, evaluation, *figures->latency, row));
  report.lap("gpu");
  if (request.accuracy && kernels.accuracy) {
    if (Done done = measure_accuracy(bench, *request.accuracy, *kernels.accuracy, report); !done) return done;
  }
  return explain(tools, bench, request, evaluation, kernels, *figures, report);
}

Outcome finish(Report& report, std::string status) {
  report.add_total_time();
  return {std::move(status), to_json(report.result), to_json(report.artifacts)};
}

Outcome fail(Report& report, const Error& error) {
  report.result.error = error;
  return finish(report, error.code == "cancelled" ? "cancelled" : "failed");
}

}  // namespace

struct Engine::Parts {
  explicit Parts(const EngineSettings& settings)
      : gpus(settings),
        compilers(settings, built_in_headers()),
        assembler(settings, compilers.toolkit().ptxas),
        disassembler(settings, compilers.toolkit().nvdisasm) {}

  /// Starts the tools for an architecture, if they are not held yet.
  Toolchain toolchain(const std::string& arch, const JobControl& control) {
    disassembler.expect(arch);
    assembler.expect(arch);
    return {compilers, assembler, disassembler, arch, control};
  }

  [[nodiscard]] result::Toolchain versions() const {
    return {compilers.toolkit().version, OPCLOCK_VERSION, engine_version};
  }

  GpuPool gpus;
  CompilerPool compilers;
  Assembler assembler;
  Disassembler disassembler;
};

Engine::Engine(const EngineSettings& settings) : parts_(std::make_unique<Parts>(settings)) {
  parts_->toolchain(std::string(default_arch), {});
}

Engine::~Engine() = default;

std::vector<GpuStatus> Engine::gpus() const { return parts_->gpus.gpus(); }

Json Engine::toolchain() const { return to_json(parts_->versions()); }

Outcome Engine::run(const Request& request, const RunControl& control) {
  std::optional<GpuInfo> gpu;
  for (const GpuStatus& status : control.gpu_uuid ? gpus() : std::vector<GpuStatus>()) {
    if (status.info.uuid == control.gpu_uuid) gpu = status.info;
  }
  const std::string arch = !request.arch.empty() ? request.arch : gpu ? gpu->arch : std::string(default_arch);
  Report report(arch, parts_->versions());
  if (control.gpu_uuid && !gpu)
    return fail(report, {"gpu_unavailable", std::format("there is no GPU {} here", *control.gpu_uuid)});
  if (const auto& archs = parts_->compilers.toolkit().archs; !std::ranges::contains(archs, without_suffix(arch))) {
    return fail(report, {"unknown_arch", std::format("this NVRTC compiles for {} to {}, but not for {}", archs.front(),
                                                     archs.back(), arch)});
  }
  const auto announce = [&](std::string_view stage) {
    if (control.progress) control.progress(stage, to_json(report.result));
  };
  const Toolchain tools = parts_->toolchain(arch, control.job);
  if (gpu) parts_->gpus.expect(gpu->uuid);

  announce("compiling");
  const auto evaluation = build_evaluation(tools, request);
  if (!evaluation) return fail(report, evaluation.error());
  report.lap("once");

  auto building =
      std::async(std::launch::async, [&] { return build_kernels(tools, request, *evaluation, gpu.has_value()); });
  report.add_evaluation(request, *evaluation);
  announce("compiling");
  const auto kernels = building.get();
  if (!kernels) return fail(report, kernels.error());
  report.result.verdict = verdict_on(*evaluation, *kernels);
  report.add_kernels(*evaluation, kernels->latencies, kernels->throughputs);
  report.lap("kernels");
  if (!gpu) {
    report.note(
        {{"no_gpu", std::format("No GPU here runs {}, so the code was compiled and proved but not timed.", arch)}});
    return finish(report, "compiled");
  }

  report.result.gpu = {gpu->name, gpu->uuid, gpu->arch, gpu->sm_count, gpu->driver};
  announce("measuring");
  Bench bench(parts_->gpus, *gpu, control.job, *evaluation, kernels->clock_cubin);
  if (const Done done = measure(tools, bench, request, *evaluation, *kernels, report); !done)
    return fail(report, done.error());
  return finish(report, "measured");
}

bool gpu_fits(const GpuInfo& gpu, std::string_view wanted_gpu, std::string_view wanted_arch) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  const bool is_named = std::ranges::contains_subrange(gpu.name, wanted_gpu, {}, lower, lower) ||
                        std::ranges::equal(gpu.uuid, wanted_gpu, {}, lower, lower);
  return is_named && (wanted_arch.empty() || without_suffix(wanted_arch) == gpu.arch);
}

}  // namespace opclock
