#include "jit/sass/spelling.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>

namespace opclock {
namespace {

std::string opcode_without(const Instruction& instruction, std::string name,
                           std::initializer_list<std::string_view> dropped) {
  for (const auto part : std::views::split(instruction.modifiers, '.')) {
    const std::string_view modifier(part);
    if (!modifier.empty() && !std::ranges::contains(dropped, modifier)) name.append(".").append(modifier);
  }
  return name;
}

bool is_power_of_two(std::string_view operand) {
  if (operand.starts_with('-')) operand.remove_prefix(1);
  return std::has_single_bit(immediate(operand).value_or(0));
}

/// `(a << n) + b`, where n may be 0 and b may be missing, on the integer pipe or the multiply pipe.
bool shifts_and_adds(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  const auto& operands = instruction.operands;
  if (opcode == "IADD3" || opcode == "IADD" || opcode == "VIADD")
    return !instruction.modifiers.contains("16") && !instruction.modifiers.contains("8") && !instruction.has("64");
  if (operands.size() < 4 || instruction.has("HI") || instruction.has("WIDE")) return false;
  if (opcode == "IMAD") return is_power_of_two(operands[2]) || (operands[1] == "RZ" && operands[2] == "RZ");
  if (opcode == "SHF")
    return instruction.has("L") && !instruction.has("W") && operands[3] == "RZ" && immediate(operands[2]);
  return opcode == "LEA";
}

}  // namespace

std::string operation_of(const Instruction& instruction) {
  const std::string& opcode = instruction.opcode;
  if (instruction.info.op_class == OpClass::move) return opcode == "IMAD" || opcode == "HFMA2" ? "MOV" : opcode;
  if (shifts_and_adds(instruction)) return "add";
  if (opcode == "SEL" || opcode == "FSEL") return "select";
  // An add or a multiply of halves is a multiply-add by 1 or -0 on the other pipe.
  if (opcode == "HADD2" || opcode == "HMUL2" || opcode == "HFMA2") return opcode_without(instruction, "half", {"MMA"});
  // A comparison turns round with its operands, or with the branch that it decides.
  if (instruction.info.name.contains("SETP")) {
    return opcode_without(instruction, opcode,
                          {"LT", "LE", "GT", "GE", "EQ", "NE", "LTU", "LEU", "GTU", "GEU", "EQU", "NEU", "NUM", "NAN",
                           "AND", "OR", "XOR", "U32"});
  }
  return opcode + instruction.modifiers;
}

}  // namespace opclock
