#pragma once

#include <vector>

#include "jit/experiments/experiment.hpp"

namespace opclock {

struct ChainOptions {
  /// The results enter the first of these words, and what those held moves on to the next: `a = f(a, b)` with one
  /// operand's words, `(a, b) = (f(a, b), a)` with two's.
  std::vector<unsigned> words;
  /// Each step is under a predicate that is always true, which keeps ptxas from folding or fusing it with the next.
  bool is_guarded = false;
  /// ptxas gives adds and shifts to the integer pipe or the multiply pipe so as to even out the whole kernel. This many
  /// multiplies, outside the loops, tip that choice.
  unsigned multiplies = 0;
};

/// Each result runs straight into the next evaluation, with no instruction in between. Values drift, so it is only for
/// code whose time cannot depend on them.
std::shared_ptr<const Experiment> chained_copies(const Evaluation& evaluation, Layout layout, ChainOptions options);

/// The words of an operand that all the work depends on and that can take the results; and those of all operands, if
/// each can. Empty if there are none.
std::vector<unsigned> direct_words(const Evaluation& evaluation);
std::vector<unsigned> rotating_words(const Evaluation& evaluation);

}  // namespace opclock
