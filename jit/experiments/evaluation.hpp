#pragma once

#include <algorithm>
#include <expected>
#include <memory>
#include <string>
#include <vector>

#include "jit/experiments/carries.hpp"
#include "jit/proof/reference.hpp"
#include "jit/ptx/kernel_writer.hpp"

namespace opclock {

/// More data than this is not expected to stay in L1.
inline constexpr std::uint64_t l1_bytes = 128ULL << 10U;

/// A program's evaluation, assembled alone and read: all that experiments are planned from.
struct Evaluation {
  std::shared_ptr<const LaunchedProgram> program;
  Reference reference;
  ValueDependence dependence;
  std::vector<Carry> carries;
  /// What makes the random indexes into large arrays, which each evaluation draws anew.
  Pieces draws;
  /// The reference kernel, which leaves the operands and results of one evaluation in the slots.
  std::string cubin;
  std::uint64_t shared_bytes = 0;
  std::uint64_t global_bytes = 0;

  [[nodiscard]] const Snippet& snippet() const { return program->snippet; }
  [[nodiscard]] const PtxModule& module() const { return program->module; }
  [[nodiscard]] const Features& features() const { return program->features; }
  [[nodiscard]] const LaunchShape& launch() const { return program->launch; }
  [[nodiscard]] bool has(Carry::Kind kind) const { return std::ranges::contains(carries, kind, &Carry::kind); }
  /// The operands that keep something from one evaluation to the next.
  [[nodiscard]] OperandMask carried_operands() const;
  /// Whether its global addresses differ from one evaluation to the next.
  [[nodiscard]] bool moves_through_memory() const;
  /// The same with those addresses kept as they start.
  [[nodiscard]] Evaluation standing_still() const;
  /// Whether its kernels run scripts that move the data and empty the caches; and ones that run the setup again.
  [[nodiscard]] bool surveys_memory() const;
  [[nodiscard]] bool may_drift() const;
  /// Whether constant operands or indexes count as changing, since work on them is all there is.
  [[nodiscard]] bool times_constants() const { return (reference.changing & module().constants) != 0; }
  /// The registers that some of the operands' words, or some results, take.
  [[nodiscard]] unsigned word_registers(const std::vector<unsigned>& words) const;
  [[nodiscard]] unsigned result_registers(const std::vector<unsigned>& results) const;
};

/// With the operands changing as the request says. The program's `arch` is the one that its other kernels need.
std::expected<Evaluation, Error> build_evaluation(const Toolchain& tools, const Request& request);

/// With only these operands changing.
std::expected<Evaluation, Error> build_evaluation(const Toolchain& tools,
                                                  std::shared_ptr<const LaunchedProgram> program, OperandMask changing);

/// A kernel that evaluates once, and counts what the bulk copies move.
std::string counting_kernel(const Evaluation& evaluation);

/// Disassembles a cubin's kernel.
std::expected<std::shared_ptr<const KernelCode>, Error> read_kernel(const Toolchain& tools, std::string_view cubin);

}  // namespace opclock
