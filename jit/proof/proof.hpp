#pragma once

#include <expected>
#include <span>
#include <string>
#include <vector>

#include "jit/proof/reference.hpp"

namespace opclock {

/// What an experiment says that one of its loops holds.
struct Claim {
  unsigned copies = 1;
  /// How many fenced evaluations it has, or how many groups that each end in a branch that is never taken.
  unsigned sections = 0;
  /// Whether results run straight into the next copy, and how many copies then stand in a row. 0 is any number.
  enum class Joint : std::uint8_t { none, registers, predicates } joint = Joint::none;
  unsigned depth = 0;
  /// Whether the next evaluation must wait until each result is there.
  bool awaits_results = false;
  bool has_guards = false;
};

/// What the proof found in the loops that it accepted.
struct Proved {
  /// One copy's instructions in the last loop, without fillers.
  std::vector<NodeId> copy;
  /// Whether they are other instructions than the reference's. The figure must then be shown with them.
  bool differs = false;
  /// Whether they are at least the same operations, in another graph.
  bool has_same_operations = true;
  /// For each loop, the instructions of each trip that belong to no copy and are no link: its own, and fillers and
  /// loop-invariant instructions beyond what each copy has.
  std::vector<unsigned> overhead;
};

/// Translation validation. Each loop must hold its copies of one evaluation, joined as claimed, and every other
/// instruction must be the harness's. That evaluation is the reference's, instruction for instruction; or, where
/// nothing lets the compiler work across copies, another with the same effects. The error says what is amiss.
std::expected<Proved, std::string> prove(const Reference& reference, std::span<const TimedLoop> loops,
                                         std::span<const Claim> claims);

}  // namespace opclock
