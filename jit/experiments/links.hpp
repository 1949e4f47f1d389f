#pragma once

#include <vector>

#include "jit/experiments/evaluation.hpp"
#include "jit/ptx/kernel_writer.hpp"

namespace opclock {

/// A set of operands for one chain of evaluations.
class Chain {
 public:
  /// Loads `words` for this chain alone; it shares the rest of `operands`.
  Chain(const Evaluation& evaluation, KernelWriter& writer, PtxValues operands, std::vector<unsigned> words);

  [[nodiscard]] const PtxValues& operands() const { return operands_; }

  /// Draws what is random, evaluates, perhaps between fences, and moves what is carried into its operands.
  PtxValues evaluate(bool is_fenced);
  /// Makes each of its words new, and has each of `results` read. The words keep their values.
  void link(const PtxValues& results);
  /// Has each of `results` read, with no more links than that takes.
  void await(const PtxValues& results);
  /// Makes each of its words new by a load, after a store of those that are carried.
  void reload();
  /// Stores its words, so that no link is dead code.
  void store();

 private:
  void link(const PtxValues& results, std::size_t words);

  const Evaluation& evaluation_;
  KernelWriter& writer_;
  PtxValues operands_;
  std::vector<unsigned> words_;
  /// Takes the links of a chain that has no word.
  PtxValue spare_;
};

/// Without the results that are carried, which the link of their operand takes.
std::vector<unsigned> uncarried(const Evaluation& evaluation, std::vector<unsigned> results);

/// Those of an evaluation's results that have these indexes.
PtxValues pick(const PtxValues& results, const std::vector<unsigned>& indexes);

}  // namespace opclock
