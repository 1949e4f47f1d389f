#include "jit/proof/adapters.hpp"

#include <algorithm>
#include <ranges>

namespace opclock {
namespace {

/// An instruction that keeps the low bits of one operand, and fills the rest with zeros, its sign or anything.
struct Extension {
  std::uint8_t operand = 0;
  unsigned bits = 0;
  enum class Fill : std::uint8_t { zeros, sign, anything } fill = Fill::zeros;
};

std::optional<Extension> as_extension(const Instruction& instruction) {
  using Fill = Extension::Fill;
  const auto& operands = instruction.operands;
  if (!instruction.guard.empty() || operands.size() < 3) return std::nullopt;
  const std::uint64_t pattern = immediate(operands[2]).value_or(0);
  if (instruction.opcode == "LOP3" && operands.size() > 4 && operands[3] == "RZ" && operands[4] == "0xc0") {
    if (pattern == 0xff || pattern == 0xffff) return Extension{1, pattern == 0xff ? 8U : 16U, Fill::zeros};
  }
  if (instruction.opcode == "SGXT" && (pattern == 8 || pattern == 16)) {
    return Extension{1, static_cast<unsigned>(pattern), instruction.has("U32") ? Fill::zeros : Fill::sign};
  }
  if (instruction.opcode != "PRMT" || operands.size() != 4) return std::nullopt;
  if (pattern == 0x8880 || pattern == 0x9910) return Extension{1, pattern == 0x8880 ? 8U : 16U, Fill::sign};
  if (operands[3] == "RZ" && (pattern == 0x7770 || pattern == 0x7710)) return Extension{1, pattern == 0x7770 ? 8U : 16U, Fill::zeros};
  if (pattern == 0x7610) return Extension{1, 16, Fill::anything};
  return std::nullopt;
}

/// Whether the extension leaves a word of this kind as it is.
bool keeps(const Extension& extension, WordKind kind) {
  using Fill = Extension::Fill;
  const bool is_byte = kind == WordKind::signed8 || kind == WordKind::unsigned8 || kind == WordKind::boolean;
  if (extension.bits == 8 && !is_byte) return false;
  if (extension.fill == Fill::anything || kind == WordKind::boolean || kind == WordKind::bits16) return true;
  if (kind == WordKind::signed8 || kind == WordKind::signed16) return extension.fill == Fill::sign || (is_byte && extension.bits == 16);
  return extension.fill == Fill::zeros || (is_byte && extension.bits == 16);
}

/// For `ISETP.NE P0, PT, R2, RZ, PT` and `LOP3 P0, RZ, R2, 0xff, ...`, the operand that is tested.
std::optional<std::uint8_t> tested_operand(const Instruction& instruction) {
  const auto& operands = instruction.operands;
  if (operands.size() < 5) return std::nullopt;
  const bool compares = instruction.opcode == "ISETP" && (instruction.has("NE") || instruction.has("EQ")) && operands[3] == "RZ" && operands[4] == "PT";
  const bool masks = instruction.opcode == "LOP3" && operands[1] == "RZ" && operands[3] == "0xff" && operands[4] == "RZ";
  return compares || masks ? std::optional<std::uint8_t>(2) : std::nullopt;
}

bool materialises_bool(const Instruction& instruction) {
  const auto is_constant = [](const std::string& operand) { return operand == "RZ" || operand == "0x55"; };
  return instruction.opcode == "SEL" && instruction.operands.size() == 4 &&
         (std::ranges::contains(instruction.operands, "0x55") || (is_constant(instruction.operands[1]) && is_constant(instruction.operands[2])));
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
    } else if (const auto extension = as_extension(instruction)) {
      const auto kind = carried_by(id, extension->operand);
      if (!kind || !keeps(*extension, *kind)) continue;
      carried[id] = kind;
      step.role = Role::adapter;
    } else if (const auto operand = tested_operand(instruction)) {
      if (carried_by(id, *operand) == WordKind::boolean) step.role = Role::adapter;
    } else if (instruction.opcode == "SEL" && instruction.operands.size() == 4 && instruction.operands[1] == "RZ" && !loop.in_trip(id)) {
      // Before the loop, a bool that was loaded may pass through a predicate.
      const auto is_adapter = [&](const Source& source) { return loop.is(source.node, Role::adapter); };
      if (std::ranges::any_of(loop.graph[id].sources, is_adapter)) carried[id] = WordKind::boolean;
    }
  }
}

void mark_result_adapters(TimedLoop& loop, bool links_narrow_result) {
  // Whether some reader of a node takes it as a narrow result, and whether some reader needs more of it.
  NodeSet ends_narrow(loop.graph.size());
  NodeSet is_needed(loop.graph.size());
  const auto note_reader = [&](NodeId id, bool takes_narrow) {
    for (const Source& source : loop.graph[id].sources) {
      const auto extension = as_extension(loop.instruction(id));
      if (extension && source.use.operand != extension->operand) continue;
      (takes_narrow ? ends_narrow : is_needed)[source.node] = true;
    }
  };
  const auto may_adapt = [&](NodeId id) {
    const Instruction& instruction = loop.instruction(id);
    return as_extension(instruction) || materialises_bool(instruction) || loop.is(id, Role::move);
  };
  for (NodeId id = 0; id < loop.graph.size(); ++id) {
    const Step& step = loop.steps[id];
    if (!may_adapt(id)) note_reader(id, links_narrow_result ? step.slot || step.role == Role::link : step.slot && step.slot->is_narrow());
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
