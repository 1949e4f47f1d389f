#include "jit/measure/builder.hpp"

#include <algorithm>
#include <format>

#include "jit/measure/kernel_source.hpp"
#include "jit/proof/stall_counts.hpp"
#include "jit/source/diagnostics.hpp"
#include "templates/protocol.h"

namespace opclock {
namespace {

/// A gibibyte of data, and room for some small tables beside it.
constexpr std::uint64_t max_global_bytes = (1ULL << 30U) + (16ULL << 20U);
/// Several copies of more than this would take longer to compile than anybody waits.
constexpr std::size_t max_once_instructions = 20'000;

using CodeResult = std::expected<std::shared_ptr<const KernelCode>, Error>;

CodeResult read_kernel(const Tools& tools, std::string_view cubin, const std::string& name, std::string_view once_ptx) {
  const auto image = kernel_image(cubin, name);
  if (!image)
    return std::unexpected(Error{"compile_error", std::format("the compiler's output has no kernel {}", name)});
  const auto listing = tools.disassembler.disassemble(tools.arch, image->code, tools.control);
  if (!listing) return std::unexpected(listing.error());
  auto instructions = parse_listing(*listing, image->code);
  if (!instructions) return std::unexpected(Error{"disassemble_failed", "nvdisasm's listing does not match the code"});
  constexpr std::uint64_t parameter_bytes = sizeof(void*) + sizeof(protocol::Arguments);
  return std::make_shared<const KernelCode>(std::move(*instructions),
                                            static_cast<unsigned>(image->constant_bytes - parameter_bytes),
                                            once_ptx.contains("ld.volatile.shared"));
}

std::expected<Subject, Error> compile_once(const Tools& tools, const Request& request, Dialect dialect) {
  auto problem = make_problem(request, dialect);
  if (!problem) return std::unexpected(problem.error());
  CompileJob job = compile_job(*problem, once_kernel_source(*problem), tools.arch);
  job.want_ptx = true;
  job.leads = true;
  auto once = checked(tools.compilers.compile(std::move(job), tools.control).get(), *problem);
  if (!once) return std::unexpected(once.error());
  return Subject{.problem = std::move(*problem), .once = std::move(*once)};
}

KernelFeatures features_for(const Subject& subject, Figure figure) {
  const Yardstick& yardstick = subject.yardstick;
  const bool memory =
      yardstick.count(OpClass::load) + yardstick.count(OpClass::store) + yardstick.count(OpClass::atomic) > 0;
  if (figure == Figure::latency) return {.memory = memory, .probes = subject.probes()};
  return {.memory = memory,

          .whole_gpu = yardstick.uses_global_memory,
          .loads = yardstick.count(OpClass::load) + yardstick.count(OpClass::atomic) > 0,
          .stores = std::ranges::any_of(yardstick.loop.with_role(Role::work), [&](NodeId id) {
            return std::ranges::contains(yardstick.loop.graph[id].access.writes, other_memory);
          })};
}

/// Compiles, reads and proves one kernel, and returns its flaw.
std::optional<std::string> build_kernel(const Tools& tools, const Subject& subject, const Yardstick& yardstick,
                                        Figure figure, BuiltKernel& kernel) {
  auto compiled =
      checked(tools.compilers.compile(compile_job(subject.problem, kernel.source, tools.arch), tools.control).get(),
              subject.problem);
  if (!compiled) return "it did not compile: " + compiled.error().message;
  kernel.cubin = std::move(compiled->cubin);
  auto code = read_kernel(tools, kernel.cubin, kernel.plan.name, subject.once.ptx);
  if (!code) return code.error().message;
  kernel.code = *code;
  auto loop = find_timed_loop(kernel.code, loop_options(yardstick, kernel.plan));
  if (!loop) return loop.error();
  kernel.loop = std::move(*loop);
  return find_flaw(yardstick, kernel.plan, figure, *kernel.loop);
}

Built build(const Tools& tools, const Subject& subject, const Yardstick& yardstick, const Candidate& candidate) {
  Built built{.figure = candidate.figure};
  for (const KernelPlan& plan : candidate.kernels) {
    built.kernels.push_back(
        {plan, timed_kernel_source(subject.problem, yardstick, plan, features_for(subject, candidate.figure))});
  }
  std::vector<std::future<std::optional<std::string>>> flaws;
  for (BuiltKernel& kernel : built.kernels) {
    const auto policy = flaws.empty() ? std::launch::deferred : std::launch::async;
    flaws.push_back(std::async(policy, [&] { return build_kernel(tools, subject, yardstick, built.figure, kernel); }));
  }
  for (auto& judged : flaws) {
    if (auto flaw = judged.get()) built.flaw = std::move(flaw);
  }
  return built;
}

/// A chain that had to move values about for each copy is valid, but another shape may well be faster.
bool is_good(const Built& built) {
  if (built.flaw) return false;
  const auto& loop = built.kernels.back().loop;
  if (built.figure == Figure::latency || built.plan().shape == Shape::independent || built.plan().shape == Shape::fed ||
      !loop)
    return true;
  const std::size_t extra =
      loop->with_role(Role::move).size() + loop->with_role(Role::adapter).size() + loop->with_role(Role::steady).size();
  return 32 * extra <= loop->with_role(Role::work).size();
}

}  // namespace

std::expected<Compiled, Error> checked(CompileResult result, const Problem& problem) {
  if (result && result->cubin.empty())
    return std::unexpected(compile_error(errors_in_log(result->log, problem.source)));
  return result;
}

std::expected<Subject, Error> build_subject(const Tools& tools, const Request& request) {
  auto subject = compile_once(tools, request, Dialect::quick);
  if (!subject && subject.error().code == "compile_error") subject = compile_once(tools, request, Dialect::plain);
  if (!subject) return subject;

  const KernelImage image = kernel_image(subject->once.cubin, once_kernel_name).value_or(KernelImage());
  if (image.global_bytes > max_global_bytes) {
    return std::unexpected(
        Error{"too_much_data", std::format("the static __device__ data takes {} MiB of memory; the limit is 1 GiB",
                                           image.global_bytes >> 20U)});
  }
  if (image.code.size() > max_once_instructions * instruction_bytes) {
    return std::unexpected(
        Error{"too_much_code", std::format("one evaluation compiles to {} instructions; the limit is {}",
                                           image.code.size() / instruction_bytes, max_once_instructions)});
  }
  const CodeResult code = read_kernel(tools, subject->once.cubin, std::string(once_kernel_name), subject->once.ptx);
  if (!code) return std::unexpected(code.error());
  auto loop = find_timed_loop(*code, {});
  if (!loop) {
    return std::unexpected(
        Error{"never_returns",
              "the expression cannot be timed: it always traps, exits or loops for ever (" + loop.error() + ")"});
  }
  subject->yardstick = make_yardstick(std::move(*loop));
  subject->shared_bytes = image.shared_bytes;
  subject->global_bytes = image.global_bytes;
  subject->dependence = value_dependence(subject->yardstick.loop);
  return subject;
}

std::vector<Built> build_rounds(const Tools& tools, const Subject& subject, const Yardstick& yardstick,
                                const Rounds& rounds) {
  std::vector<Built> tried;
  for (const std::vector<Candidate>& round : rounds) {
    std::vector<std::future<Built>> building;
    building.reserve(round.size());
    for (const Candidate& candidate : round) {
      building.push_back(std::async(std::launch::async, [&] { return build(tools, subject, yardstick, candidate); }));
    }
    for (auto& built : building) tried.push_back(built.get());
    if (std::ranges::any_of(tried, is_good) || tools.control.stop.stop_requested()) break;
  }
  return tried;
}

std::future<CompileResult> compile_value_kernel(const Tools& tools, const Subject& subject) {
  return tools.compilers.compile(
      compile_job(subject.problem, value_kernel_source(subject.problem, subject.probes()), tools.arch), tools.control);
}

std::future<CompileResult> compile_clock_kernel(const Tools& tools) {
  return tools.compilers.compile({"#include \"opclock.cuh\"\n" + clock_kernel_source(), default_options(), tools.arch},
                                 tools.control);
}

double latency_cycles(const Built& latency, const std::vector<double>& trip_cycles) {
  const BuiltKernel& longer = latency.kernels.back();
  if (latency.kernels.size() == 1) return trip_cycles.at(0) / longer.plan.copies();
  const double links = longer.plan.shape == Shape::pinned && longer.loop ? link_cycles(*longer.loop) : 0;
  return (trip_cycles.at(1) - trip_cycles.at(0)) / latency.kernels.front().plan.copies() - links;
}

std::optional<double> estimate_cycles(const Built& latency) {
  std::vector<double> trip_cycles;
  for (const BuiltKernel& kernel : latency.kernels) {
    const auto cycles = kernel.loop.and_then(static_trip_cycles);
    if (!cycles) return std::nullopt;
    trip_cycles.push_back(*cycles);
  }
  return latency_cycles(latency, trip_cycles);
}

const Built* best_latency(const std::vector<Built>& tried) {
  const Built* best = nullptr;
  for (const Built& built : tried) {
    if (built.flaw) continue;
    // Of two bare chains, one may lose a cycle at each step by changing pipes.
    const bool is_faster =
        best != nullptr && built.plan().shape != Shape::pinned && estimate_cycles(built) < estimate_cycles(*best);
    if (best == nullptr || is_faster) best = &built;
  }
  return best;
}

}  // namespace opclock
