#include "jit/engine.hpp"

#include <algorithm>
#include <cctype>
#include <format>
#include <future>

#include "jit/kernels.hpp"
#include "jit/measurement.hpp"
#include "jit/result/json.hpp"
#include "jit/source/headers.hpp"

namespace opclock {
namespace {

constexpr std::string_view default_arch = "sm_90";
/// Goes up when a change of method moves figures.
constexpr int engine_version = 2;

/// "sm_90a" is for the same GPUs as "sm_90".
std::string_view without_suffix(std::string_view arch) { return arch.substr(0, arch.find_last_of("0123456789") + 1); }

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

std::string Engine::gpu_absence() const { return parts_->gpus.absence(); }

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
  Toolchain tools = parts_->toolchain(arch, control.job);
  if (gpu) parts_->gpus.expect(gpu->uuid);

  announce("compiling");
  const auto evaluation = build_evaluation(tools, request);
  if (!evaluation) return fail(report, evaluation.error());
  report.lap("once");
  tools.arch = evaluation->program->arch;
  if (const auto error = launch_error(request, *evaluation)) {
    report.add_evaluation(request, *evaluation);
    return fail(report, *error);
  }

  auto building =
      std::async(std::launch::async, [&] { return build_kernels(tools, request, *evaluation, gpu.has_value()); });
  report.add_evaluation(request, *evaluation);
  announce("compiling");
  const auto kernels = building.get();
  if (!kernels) return fail(report, kernels.error());
  report.result.verdict = verdict_on(*evaluation, *kernels);
  report.add_kernels(*evaluation, kernels->latencies, kernels->throughputs);
  report.lap("kernels");
  if (evaluation->features().has_tcgen05) return finish(report, "compiled");
  if (!gpu) {
    report.note(
        {{"no_gpu", std::format("No GPU here runs {}, so the code was compiled and proved but not timed.", arch)}});
    return finish(report, "compiled");
  }

  report.result.gpu = {gpu->name, gpu->uuid, gpu->arch, gpu->sm_count, gpu->driver};
  announce("measuring");
  Bench bench(parts_->gpus, *gpu, control.job, *evaluation, kernels->clock_cubin);
  if (const auto done = measure(tools, bench, request, *evaluation, *kernels, report); !done)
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
