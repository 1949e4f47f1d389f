#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "jit/proof/timed_loop.hpp"

namespace opclock {

/// How the copies of the expression in a timed loop are kept from being optimised away (templates/shapes.cuh).
enum class Shape : std::uint8_t { direct, guarded, rotating, fed, pinned, independent };

std::string_view name_of(Shape shape);

/// What a timed kernel is meant to hold.
struct KernelPlan {
  std::string name;
  Shape shape = Shape::independent;
  unsigned chains = 1;
  unsigned steps = 1;
  unsigned threads = 32;
  /// The operand words that each chain has for itself, and the result words that go on to them.
  std::vector<Word> operand_words;
  std::vector<Word> result_words;
  /// The compiler may take narrow signed operands as positive, and so as extended already.
  bool positive = false;
  /// Results of type bool are joined with AND.
  bool joins = false;
  /// Multiplies outside the loop, which lead ptxas to give more of its adds and moves to the integer pipe.
  unsigned ballast = 0;
  /// The branch that is never taken replaces the results too, so that no work can move into it.
  bool renews_results = false;

  [[nodiscard]] unsigned copies() const { return chains * steps; }
};

}  // namespace opclock
