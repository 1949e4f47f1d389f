#include "jit/proof/adapters.hpp"

#include <algorithm>
#include <ranges>

namespace opclock {
namespace {

/// For an instruction that keeps the low bits of its first source and fills the rest with zeros, its sign or anything,
/// how many bits it keeps.
std::optional<unsigned> extended_bits(const Instruction& instruction) {
  const auto& operands = instruction.operands;
  if (!instruction.guard.empty() || operands.size() < 3) return std::nullopt;
  const std::uint64_t pattern = immediate(operands[2]).value_or(0);
  if (instruction.opcode == "LOP3" && operands.size() > 4 && operands[3] == "RZ" && operands[4] == "0xc0") {
    if (pattern == 0xff || pattern == 0xffff) return pattern == 0xff ? 8 : 16;
  }
  if (instruction.opcode == "SGXT" && (pattern == 8 || pattern == 16)) return static_cast<unsigned>(pattern);
  if (instruction.opcode != "PRMT" || operands.size() != 4) return std::nullopt;
  const bool with_zero = operands[3] == "RZ";
  if (pattern == 0x8880 || (with_zero && pattern == 0x7770)) return 8;
  if (pattern == 0x9910 || pattern == 0x7610 || (with_zero && (pattern == 0x7710 || pattern == 0x5410))) return 16;
  return std::nullopt;
}

/// Whether keeping `bits` keeps all of a word of this kind. How it fills the rest does not matter: in the once kernel
/// the compiler picks the load that extends the word as it needs.
bool keeps(unsigned bits, WordKind kind) {
  return bits == 16 || kind == WordKind::signed8 || kind == WordKind::unsigned8 || kind == WordKind::boolean;
}

/// For `ISETP.NE P0, PT, R2, RZ, PT` and `LOP3 P0, RZ, R2, 0xff, ...`, the operand that is tested.
std::optional<std::uint8_t> tested_operand(const Instruction& instruction) {
  const auto& operands = instruction.operands;
  if (operands.size() < 5) return std::nullopt;
  const bool compares = instruction.opcode == "ISETP" && (instruction.has("NE") || instruction.has("EQ")) &&
                        operands[3] == "RZ" && operands[4] == "PT";
  const bool masks =
      instruction.opcode == "LOP3" && operands[1] == "RZ" && operands[3] == "0xff" && operands[4] == "RZ";
  return compares || masks ? std::optional<std::uint8_t>(2) : std::nullopt;
}

bool materialises_bool(const Instruction& instruction) {
  const auto is_constant = [](const std::string& operand) { return operand == "RZ" || operand == "0x55"; };
  return instruction.opcode == "SEL" && instruction.operands.size() == 4 &&
         (std::ranges::contains(instruction.operands, "0x55") ||
          (is_constant(instruction.operands[1]) && is_constant(instruction.operands[2])));
}

/// Follows each narrow operand word from its load through links, moves and extensions.
void mark_operand_adapters(TimedLoop& loop) {
  std::vector<std::optional<WordKind>> carried(loop.graph.size());
  const auto carried_by = [&](NodeId id, std::uint8_t operand) {
    std::optional<WordKind> kind;
    for (const Source& source : loop.graph[id].sources) {
      // What comes round the loop is the same word again, if what enters it is.
      if (source.use.operand != operand || source.node >= id) continue;
      if (!carried[source.node]) return std::optional<WordKind>();
      kind = carried[source.node];
    }
    return kind;
  };
  for (NodeId id = 0; id < loop.graph.size(); ++id) {
    const Instruction& instruction = loop.instruction(id);
    Step& step = loop.steps[id];
    if (step.slot) {
      if (step.slot->is_narrow()) carried[id] = step.slot->kind;
    } else if (step.role == Role::link) {
      carried[id] = carried_by(id, 1);
    } else if (instruction.info.op_class == OpClass::move && instruction.guard.empty()) {
      carried[id] = carried_by(id, static_cast<std::uint8_t>(instruction.operands.size() - 1));
    } else if (const auto bits = extended_bits(instruction)) {
      const auto kind = carried_by(id, 1);
      if (!kind || !keeps(*bits, *kind)) continue;
      carried[id] = kind;
      step.role = Role::adapter;
    } else if (const auto operand = tested_operand(instruction)) {
      if (carried_by(id, *operand) == WordKind::boolean) step.role = Role::adapter;
    } else if (instruction.opcode == "SEL" && instruction.operands.size() == 4 && instruction.operands[1] == "RZ" &&
               !loop.in_trip(id)) {
      // Outside the trip, a bool that was loaded may pass through a predicate.
      const auto is_adapter = [&](const Source& source) { return loop.is(source.node, Role::adapter); };
      if (!std::ranges::any_of(loop.graph[id].sources, is_adapter)) continue;
      carried[id] = WordKind::boolean;
      step.role = Role::adapter;
    }
  }
}

void mark_result_adapters(TimedLoop& loop, bool links_narrow_result) {
  // Whether some reader of a node takes it as a narrow result, and whether some reader needs more of it.
  NodeSet ends_narrow(loop.graph.size());
  NodeSet is_needed(loop.graph.size());
  const auto note_reader = [&](NodeId id, bool takes_narrow) {
    for (const Source& source : loop.graph[id].sources) {
      if (extended_bits(loop.instruction(id)) && source.use.operand != 1) continue;
      (takes_narrow ? ends_narrow : is_needed)[source.node] = true;
    }
  };
  const auto may_adapt = [&](NodeId id) {
    const Instruction& instruction = loop.instruction(id);
    return extended_bits(instruction) || materialises_bool(instruction) || loop.is(id, Role::move);
  };
  for (NodeId id = 0; id < loop.graph.size(); ++id) {
    const Step& step = loop.steps[id];
    if (!may_adapt(id))
      note_reader(id, links_narrow_result ? step.slot || step.role == Role::link : step.slot && step.slot->is_narrow());
  }
  for (const NodeId id : std::views::iota(NodeId{0}, static_cast<NodeId>(loop.graph.size())) | std::views::reverse) {
    if (!may_adapt(id)) continue;
    const bool adapts = ends_narrow[id] && !is_needed[id];
    if (adapts && loop.is(id, Role::work)) loop.steps[id].role = Role::adapter;
    note_reader(id, adapts && !materialises_bool(loop.instruction(id)));
  }
}

}  // namespace

void mark_adapters(TimedLoop& loop, bool links_narrow_result) {
  mark_operand_adapters(loop);
  mark_result_adapters(loop, links_narrow_result);
}

}  // namespace opclock
