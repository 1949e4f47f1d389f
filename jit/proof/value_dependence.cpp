#include "jit/proof/value_dependence.hpp"

#include <algorithm>

namespace opclock {

ValueDependence value_dependence(const TimedLoop& reference) {
  constexpr OperandMask all_operands = (OperandMask{1} << protocol::max_operands) - 1;
  ValueDependence found;
  // For each node, the operands that reach it as numbers turned into integers.
  std::vector<OperandMask> converted(reference.facts.size());
  for (NodeId id = 0; id < reference.facts.size(); ++id) {
    const Instruction& instruction = reference.instruction(id);
    const NodeFacts& facts = reference.facts[id];
    if (facts.slot || facts.role == Role::harness) continue;
    const auto address = instruction.address_operand();
    OperandMask in_address = 0;
    OperandMask converted_in_address = 0;
    for (const Source& source : reference.node(id).sources) {
      converted[id] |= converted[source.node];
      if (source.use.operand != address) continue;
      in_address |= reference.facts[source.node].data_origins;
      converted_in_address |= converted[source.node];
    }
    if (instruction.opcode == "F2I" || instruction.opcode.starts_with("FSET") || instruction.opcode == "DSETP")
      converted[id] |= facts.data_origins;

    found.unsafe |= instruction.is_local_access() ? converted_in_address : in_address;
    found.unsafe_unless_floating |= in_address;
    if (reference.node(id).next.size() > 1 && facts.in_trip) found.decide_branches |= facts.data_origins;
    const bool closes_loop = std::ranges::contains(facts.controllers, id);
    if (closes_loop || instruction.info.op_class >= OpClass::ordering || instruction.opcode == "WARPSYNC")
      found.unsafe |= facts.data_origins;
    if (instruction.opcode == "BPT" || instruction.is_opaque_call()) found.unsafe = all_operands;
  }
  found.decide_branches &= all_operands;
  return found;
}

}  // namespace opclock
