#include "jit/engine.hpp"

#include <algorithm>
#include <cctype>
#include <format>
#include <future>

#include "jit/accuracy/summary.hpp"
#include "jit/measure/kernel_source.hpp"
#include "jit/process/child.hpp"
#include "jit/report/listing.hpp"
#include "jit/report/report.hpp"
#include "jit/result/json.hpp"
#include "jit/source/headers.hpp"

namespace opclock {
namespace {

constexpr std::string_view default_arch = "sm_90";

using Done = std::expected<void, Error>;

/// "sm_90a" is for the same GPUs as "sm_90".
std::string_view without_suffix(std::string_view arch) { return arch.substr(0, arch.find_last_of("0123456789") + 1); }

/// The proved kernels of a run.
struct Kernels {
  std::vector<Built> latencies;
  std::vector<Built> throughputs;
  std::string value_cubin;
  std::optional<AccuracyModules> accuracy;
  std::optional<OperandKernels> by_operand;
};

std::expected<Kernels, Error> build_kernels(const Tools& tools, const Request& request, const Subject& subject,
                                            bool for_gpu) {
  Kernels kernels;
  const Yardstick& yardstick = subject.yardstick;
  const bool is_fed = subject.problem.fed.has_value();
  const auto start = [&](auto plan) {
    return std::async(std::launch::async, [&, plan] {
      return build_rounds(tools, subject, yardstick, yardstick.work > 0 ? plan(yardstick, is_fed) : Rounds());
    });
  };
  auto throughputs = start(plan_throughput);
  auto latencies = start(plan_latency);
  std::future<std::expected<AccuracyModules, Error>> accuracy;
  if (request.accuracy)
    accuracy = std::async(std::launch::async, [&] { return build_accuracy_modules(tools, request, subject); });
  std::future<OperandKernels> by_operand;
  if (for_gpu && !is_fed && std::ranges::contains(request.explain, "operands"))
    by_operand = std::async(std::launch::async, [&] { return build_operand_kernels(tools, subject); });
  // The setup and the initialisers first meet the code generator here, so an error in this kernel is the user's.
  auto value = checked(compile_value_kernel(tools, subject).get(), subject.problem);
  kernels.latencies = latencies.get();
  kernels.throughputs = throughputs.get();
  if (by_operand.valid()) kernels.by_operand = by_operand.get();
  if (tools.control.stop.stop_requested()) return std::unexpected(cancelled());
  if (!value) return std::unexpected(value.error());
  kernels.value_cubin = std::move(value->cubin);
  if (!accuracy.valid()) return kernels;
  auto modules = accuracy.get();
  if (!modules) return std::unexpected(modules.error());
  kernels.accuracy = std::move(*modules);
  return kernels;
}

/// A timed kernel holds all of the user's code. Without one, nothing shows that the setup and initialisers do not
/// write.
bool may_write(const Kernels& kernels, const Request& request) {
  for (const Built& built : kernels.latencies) {
    if (const auto& loop = built.kernels.back().loop) return writes_global_memory(*loop);
  }
  return !request.setup.empty() || !request.prelude.empty() || !request.args.empty() || !kernels.latencies.empty();
}

Done explain(const Tools& tools, Bench& bench, const Request& request, const Subject& subject, const Kernels& kernels,
             const Figures& figures, Report& report) {
  if (figures.latency && kernels.by_operand) {
    const auto latencies = measure_operand_latency(bench, *kernels.by_operand);
    if (!latencies) return std::unexpected(latencies.error());
    report.add_operand_latency(subject, *latencies);
  }
  if (figures.throughput && std::ranges::contains(request.explain, "parallelism")) {
    const auto points = measure_parallelism(tools, bench, subject, figures.throughput->built->plan());
    if (!points) return std::unexpected(points.error());
    report.add_parallelism(*points);
  }
  return {};
}

Done measure_accuracy(Bench& bench, const AccuracyRequest& wanted, const AccuracyModules& modules, Report& report) {
  const AccuracyGpu gpu{[&](GpuJob job) { return bench.run(std::move(job)); }, bench.gpu().sm_count, bench.writes()};
  const auto findings = check_accuracy(gpu, modules, wanted);
  if (!findings) return std::unexpected(findings.error());
  report.set("accuracy", to_json(accuracy_summary(*findings, modules.operands, wanted)));
  for (const auto& [code, message] : notes_on_accuracy(*findings)) report.note({code, message});
  report.lap("accuracy");
  return {};
}

Done measure(const Tools& tools, Bench& bench, const Request& request, const Subject& subject, const Kernels& kernels,
             Report& report) {
  // One evaluation first: code that faults or never ends does so here, once.
  const auto values = bench.launch({{&kernels.value_cubin, std::string(value_kernel_name)}});
  if (!values) return std::unexpected(values.error());
  const auto& leaves = values->front().leaves;
  report.add_value(subject, leaves);

  const auto figures = measure_figures(bench, subject, best_latency(kernels.latencies), kernels.throughputs);
  if (!figures) return std::unexpected(figures.error());
  report.add_figures(subject, *figures, bench.clock_mhz());
  if (subject.probes() && figures->latency) {
    report.add_value_cases(subject,
                           measure_value_cases(bench, subject, *figures->latency, kernels.value_cubin, leaves));
  }
  report.lap("gpu");
  if (request.accuracy && kernels.accuracy) {
    if (Done done = measure_accuracy(bench, *request.accuracy, *kernels.accuracy, report); !done) return done;
  }
  return explain(tools, bench, request, subject, kernels, *figures, report);
}

}  // namespace

struct Engine::Parts {
  explicit Parts(const EngineSettings& settings)
      : gpus(settings), compilers(settings, built_in_headers()), disassembler(settings, compilers.toolkit()) {}

  GpuPool gpus;
  CompilerPool compilers;
  Disassembler disassembler;
};

Engine::Engine(const EngineSettings& settings) : parts_(std::make_unique<Parts>(settings)) {
  parts_->disassembler.expect(default_arch);
}

Engine::~Engine() = default;

std::vector<GpuStatus> Engine::gpus() const { return parts_->gpus.gpus(); }

Json Engine::toolchain() const {
  return {{"nvrtc", parts_->compilers.toolkit().version}, {"opclock", OPCLOCK_VERSION}};
}

Outcome Engine::run(const Request& request, const RunControl& control) {
  std::optional<GpuInfo> gpu;
  for (const GpuStatus& status : control.gpu_uuid ? gpus() : std::vector<GpuStatus>()) {
    if (status.info.uuid == control.gpu_uuid) gpu = status.info;
  }
  const std::string arch = !request.arch.empty() ? request.arch : gpu ? gpu->arch : std::string(default_arch);
  Report report(arch, toolchain());
  if (control.gpu_uuid && !gpu)
    return report.fail({"gpu_unavailable", std::format("there is no GPU {} here", *control.gpu_uuid)});
  if (const auto& archs = parts_->compilers.toolkit().archs; !std::ranges::contains(archs, without_suffix(arch))) {
    return report.fail({"unknown_arch", std::format("this NVRTC compiles for {} to {}, but not for {}", archs.front(),
                                                    archs.back(), arch)});
  }
  const auto announce = [&](std::string_view stage) {
    if (control.progress) control.progress(stage, report.result());
  };
  const Tools tools{parts_->compilers, parts_->disassembler, arch, control.job};
  tools.disassembler.expect(arch);
  if (gpu) parts_->gpus.expect(gpu->uuid);
  auto clock = gpu ? compile_clock_kernel(tools) : std::future<CompileResult>();

  announce("compiling");
  const auto subject = build_subject(tools, request);
  if (!subject) return report.fail(subject.error());
  report.add_subject(*subject);
  report.lap("once");

  announce("compiling");
  auto listing = std::async(std::launch::async, [&] {
    return evaluation_listing(subject->yardstick, find_source_lines(tools, request, *subject));
  });
  const auto kernels = build_kernels(tools, request, *subject, gpu.has_value());
  if (!kernels) return report.fail(kernels.error());
  report.add_kernels(*subject, kernels->latencies, kernels->throughputs);
  report.set("sass", listing.get());
  report.lap("kernels");
  if (!gpu) {
    report.note(
        {"no_gpu", std::format("No GPU here runs {}, so the code was compiled and proved but not timed.", arch)});
    return report.finish("compiled");
  }

  report.add_gpu(*gpu);
  announce("measuring");
  auto clock_kernel = checked(clock.get(), subject->problem);
  if (!clock_kernel) return report.fail(clock_kernel.error());
  Bench bench(parts_->gpus, *gpu, control.job, *subject, std::move(clock_kernel->cubin), may_write(*kernels, request));
  if (const Done done = measure(tools, bench, request, *subject, *kernels, report); !done)
    return report.fail(done.error());
  return report.finish("measured");
}

bool gpu_fits(const GpuInfo& gpu, std::string_view wanted_gpu, std::string_view wanted_arch) {
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  const bool is_named = std::ranges::contains_subrange(gpu.name, wanted_gpu, {}, lower, lower) ||
                        std::ranges::equal(gpu.uuid, wanted_gpu, {}, lower, lower);
  return is_named && (wanted_arch.empty() || without_suffix(wanted_arch) == gpu.arch);
}

}  // namespace opclock
