#pragma once

// What one evaluation's SASS says about the shapes that can time it.

#include <vector>

#include "jit/proof/yardstick.hpp"

namespace opclock {

/// A latency loop is long enough for its branch to cancel, and short enough for the instruction cache.
inline constexpr unsigned latency_instructions = 64;
/// Wider values take long to compile, and leave no registers for a second chain.
inline constexpr unsigned most_chain_words = 16;
/// How many more integer instructions than multiplies a timed kernel has outside its loop.
inline constexpr unsigned bookkeeping_surplus = 15;

/// How many copies of the work fit in `instructions`: a power of two, within the bounds.
unsigned copies_in(unsigned instructions, const Yardstick& yardstick, unsigned least, unsigned most);

/// How many copies with `each` registers of their own fit beside the work's, in a block of `threads`.
unsigned copies_that_fit(const Yardstick& yardstick, unsigned each, unsigned threads);

/// The words of the first operand that a direct chain can run through, if there is one.
std::vector<Word> chain_words(const Yardstick& yardstick);

/// The words of all used operands, if there are several and each can take the result.
std::vector<Word> rotating_words(const Yardstick& yardstick);

/// Whether every instruction of the work is an add.
bool only_adds(const Yardstick& yardstick);

/// Whether the work is one add, negation, left shift or multiply by a constant, which the integer and multiply pipes
/// can both run.
bool has_two_pipes(const Yardstick& yardstick);

/// Whether ptxas is likely to fold neighbouring copies, or to fuse one's last multiply with the next one's first add.
bool invites_folding(const Yardstick& yardstick);

/// Whether ptxas will predicate a guarded copy rather than branch round it. Half arithmetic is inline PTX, which it
/// will not.
bool can_guard(const Yardstick& yardstick);

}  // namespace opclock
