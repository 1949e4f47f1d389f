#pragma once

#include <atomic>
#include <expected>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jit/compile/compiler_pool.hpp"
#include "jit/measure/plan.hpp"
#include "jit/proof/value_dependence.hpp"
#include "jit/sass/disassembler.hpp"
#include "jit/sass/elf.hpp"
#include "jit/source/problem.hpp"

namespace opclock {

/// The compilers and disassemblers, as one run uses them.
struct Tools {
  CompilerPool& compilers;
  Disassembler& disassembler;
  std::string arch;
  JobControl control;
};

/// The request as source, and what one evaluation of it compiles to.
struct Subject {
  Problem problem;
  Yardstick yardstick;
  ValueDependence dependence;
  Compiled once;
  std::uint64_t shared_bytes = 0;
  std::uint64_t global_bytes = 0;

  /// Whether the timed kernels can give an operand other values.
  [[nodiscard]] bool probes() const { return !problem.fed && (dependence.decide_branches & ~dependence.unsafe) != 0; }
};

struct BuiltKernel {
  KernelPlan plan;
  /// The kernel's own source, which follows the problem's.
  std::string source;
  std::string cubin;
  /// Absent if the kernel did not compile.
  std::shared_ptr<const KernelCode> code;
  std::optional<TimedLoop> loop;
};

/// A candidate, compiled and judged.
struct Built {
  Figure figure = Figure::latency;
  std::vector<BuiltKernel> kernels;
  /// Why the proof rejected it.
  std::optional<std::string> flaw;

  [[nodiscard]] const KernelPlan& plan() const { return kernels.back().plan; }
};

/// Compiles the once kernel and reads it.
std::expected<Subject, Error> build_subject(const Tools& tools, const Request& request);

/// Builds round after round until one has a good candidate, and returns all that were tried.
std::vector<Built> build_rounds(const Tools& tools, const Subject& subject, const Yardstick& yardstick,
                                const Rounds& rounds);

std::future<CompileResult> compile_value_kernel(const Tools& tools, const Subject& subject);
std::future<CompileResult> compile_clock_kernel(const Tools& tools);

/// The cubin, or the compile's failure in the user's terms.
std::expected<Compiled, Error> checked(CompileResult result, const Problem& problem);

/// The accepted latency candidate with the least between its copies, if there is one.
const Built* best_latency(const std::vector<Built>& tried);

/// The cycles for one evaluation that an accepted latency candidate's stall counts predict, where they decide it.
std::optional<double> estimate_cycles(const Built& latency);

/// The cycles for one evaluation, given the time for a trip of each of the candidate's kernels.
double latency_cycles(const Built& latency, const std::vector<double>& trip_cycles);

}  // namespace opclock
