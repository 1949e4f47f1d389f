#include "jit/proof/value_dependence.hpp"

#include "templates/protocol.h"

namespace opclock {

ValueDependence value_dependence(const TimedLoop& once) {
  constexpr OperandMask all_operands = (1U << protocol::max_operands) - 1;
  ValueDependence found;
  // For each node, the operands that reach it as numbers turned into integers.
  std::vector<OperandMask> converted(once.graph.size());
  for (NodeId id = 0; id < once.graph.size(); ++id) {
    const Instruction& instruction = once.instruction(id);
    const Step& step = once.steps[id];
    if (step.slot || step.role == Role::counter) continue;
    const auto address = instruction.address_operand();
    OperandMask in_address = 0;
    OperandMask converted_in_address = 0;
    for (const Source& source : once.graph[id].sources) {
      converted[id] |= converted[source.node];
      if (source.use.operand != address) continue;
      in_address |= once.steps[source.node].data_origins;
      converted_in_address |= converted[source.node];
    }
    if (instruction.opcode == "F2I" || instruction.opcode.starts_with("FSET") || instruction.opcode == "DSETP")
      converted[id] |= step.data_origins;

    found.unsafe |= instruction.is_local_access() ? converted_in_address : in_address;
    found.unsafe_unless_floating |= in_address;
    if (once.graph[id].next.size() > 1 && once.in_trip(id)) found.decide_branches |= step.data_origins;
    if (step.closes_loop || instruction.info.op_class == OpClass::ordering || instruction.opcode == "WARPSYNC")
      found.unsafe |= step.data_origins;
    if (instruction.opcode == "BPT" || instruction.is_opaque_call()) found.unsafe = all_operands;
  }
  found.decide_branches &= all_operands;
  return found;
}

}  // namespace opclock
