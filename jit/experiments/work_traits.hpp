#pragma once

#include "jit/experiments/evaluation.hpp"

namespace opclock {

/// How many more integer instructions than multiplies a timed kernel has outside its loops.
inline constexpr unsigned integer_surplus = 15;

/// The most copies, a power of two from `least` to `most`, that have at most `instructions`.
unsigned copies_in(unsigned instructions, const Reference& reference, unsigned least, unsigned most);

/// How many sets of `each` registers a thread has room for, beside what the work and the harness need.
unsigned sets_that_fit(const Evaluation& evaluation, unsigned each, unsigned threads);

/// Whether an evaluation has an end to time: a result that waits for an operand, or a wait for asynchronous work.
bool awaits_its_work(const Evaluation& evaluation);

/// Whether the work is adds and shifts alone, which ptxas can give to either of two pipes.
bool has_two_pipes(const Reference& reference);

/// Whether ptxas is likely to fold or fuse a direct chain of it.
bool invites_folding(const Reference& reference);

/// Whether ptxas is likely to predicate it, and not to branch round it.
bool can_guard(const Reference& reference);

}  // namespace opclock
