#pragma once

#include "jit/proof/timed_loop.hpp"

namespace opclock {

/// Which operands can change the path through the code, and which of them it is safe to give other values.
struct ValueDependence {
  OperandMask decide_branches = 0;
  /// They form an address, bound a loop, name lanes to wait for, or may lead to a trap.
  OperandMask unsafe = 0;
  /// They index local memory by their raw bits. In a floating-point operand those are the exponent, which is how
  /// argument reduction works; in an integer they are an index like any other.
  OperandMask unsafe_unless_floating = 0;
  OperandMask global_addresses = 0;
  /// What says which phase of an mbarrier to wait for; `from_effect` among them, if it is a state or was loaded.
  OperandMask barrier_phases = 0;
  /// A branch or an address depends on data that the code itself changes.
  bool on_own_data = false;
};

ValueDependence value_dependence(const TimedLoop& once);

}  // namespace opclock
