#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "jit/experiments/launch.hpp"
#include "jit/proof/value_dependence.hpp"
#include "jit/ptx/kernel_writer.hpp"

namespace opclock {

/// A word of an operand whose next value is a result.
struct Carry {
  enum class Kind : std::uint8_t {
    /// Each chain of evaluations has its own.
    own,
    /// An index or a barrier's phase, which all of a thread's evaluations move on in turn.
    shared,
    /// An accumulator of wgmma. Nothing else may touch it between evaluations, or ptxas makes them wait.
    in_place,
  };
  unsigned word = 0;
  unsigned result = 0;
  Kind kind = Kind::own;
};

/// What `feed` and `carry` ask for, and the accumulators of wgmma. Where operands and results would not fit in
/// registers side by side, also the other words that the code writes.
std::vector<Carry> find_carries(const LaunchedProgram& program, OperandMask changing);

/// For each result that is carried in place, its word's register.
std::map<unsigned, PtxValue> homes_of(const std::vector<Carry>& carries, const PtxValues& operands);

/// Takes out those of the last kind whose values can change the code's time, and adds the phases of mbarriers.
std::vector<Carry> settle_carries(const LaunchedProgram& program, std::vector<Carry> carries,
                                  const ValueDependence& dependence);

}  // namespace opclock
