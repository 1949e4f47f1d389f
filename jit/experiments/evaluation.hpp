#pragma once

#include <expected>
#include <memory>
#include <string>
#include <vector>

#include "jit/proof/reference.hpp"
#include "jit/proof/value_dependence.hpp"
#include "jit/ptx/front_end.hpp"

namespace opclock {

/// A word of an operand whose next value is a result.
struct Carry {
  unsigned word = 0;
  unsigned result = 0;
};

/// A program's evaluation, assembled alone and read: all that experiments are planned from.
struct Evaluation {
  std::shared_ptr<const Program> program;
  Reference reference;
  ValueDependence dependence;
  /// What `feed` asks for; or, where operands and results would not fit in registers side by side, the words that the
  /// code writes and whose values cannot change its time.
  std::vector<Carry> carries;
  /// The reference kernel, which leaves the operands and results of one evaluation in the slots.
  std::string cubin;
  std::uint64_t shared_bytes = 0;
  std::uint64_t global_bytes = 0;

  [[nodiscard]] const Snippet& snippet() const { return program->snippet; }
  [[nodiscard]] const PtxModule& module() const { return program->module; }
  /// Whether constant operands or indexes count as changing, since work on them is all there is.
  [[nodiscard]] bool times_constants() const { return (reference.changing & module().constants) != 0; }
  /// The registers that some of the operands' words, or some results, take.
  [[nodiscard]] unsigned word_registers(const std::vector<unsigned>& words) const;
  [[nodiscard]] unsigned result_registers(const std::vector<unsigned>& results) const;
};

/// With the operands changing as the request says.
std::expected<Evaluation, Error> build_evaluation(const Toolchain& tools, const Request& request);

/// With only these operands changing.
std::expected<Evaluation, Error> build_evaluation(const Toolchain& tools, std::shared_ptr<const Program> program,
                                                  OperandMask changing);

/// Disassembles a cubin's kernel.
std::expected<std::shared_ptr<const KernelCode>, Error> read_kernel(const Toolchain& tools, std::string_view cubin);

}  // namespace opclock
