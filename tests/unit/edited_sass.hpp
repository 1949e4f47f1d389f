#pragma once

#include <expected>
#include <format>
#include <string>
#include <utility>
#include <vector>

#include "jit/experiments/candidate.hpp"

namespace opclock::testing {

inline std::string line_of(const Instruction& instruction) {
  std::string line = instruction.guard.empty() ? "" : "@" + instruction.guard + " ";
  line += instruction.opcode + instruction.modifiers;
  for (const std::string& operand : instruction.operands)
    line += (&operand == instruction.operands.data() ? " " : ", ") + operand;
  return line;
}

/// A candidate's instructions, to be changed and put before the proof again.
class EditedSass {
 public:
  explicit EditedSass(const Candidate& candidate) : candidate_(candidate), code_(candidate.code->instructions) {}

  /// Puts `line` in the place of `old`, with the same scheduling.
  EditedSass& replace(const Instruction& old, const std::string& line) {
    Instruction& slot = code_.at(old.address / instruction_bytes);
    slot = read(line, slot);
    return *this;
  }

  /// Everything behind `old` moves on, so this must be the last edit.
  EditedSass& insert_after(const Instruction& old, const std::string& line) {
    code_.insert(code_.begin() + old.address / instruction_bytes + 1, read(line, old));
    unsigned address = 0;
    for (Instruction& instruction : code_) {
      instruction.address = std::exchange(address, address + instruction_bytes);
      if (const unsigned target = instruction.target().value_or(0); target > old.address) {
        instruction.operands.back() = std::format("{:#x}", target + instruction_bytes);
        instruction.text = line_of(instruction);
      }
    }
    return *this;
  }

  [[nodiscard]] std::expected<Proved, std::string> proof(const Evaluation& evaluation) const {
    return make_kernel_code(code_, candidate_.code->parameter_offset).and_then([&](const auto& code) {
      Candidate edited{.experiment = candidate_.experiment, .code = code};
      judge(evaluation, edited);
      return edited.proof;
    });
  }

  /// Why the proof refuses the code. Empty if it accepts it.
  [[nodiscard]] std::string flaw(const Evaluation& evaluation) const { return proof(evaluation).error_or(""); }

 private:
  static Instruction read(const std::string& line, const Instruction& like) {
    Instruction instruction = parse_listing("/*0000*/ " + line + " ;\n", std::string(instruction_bytes, '\0'))
                                  .value_or(std::vector<Instruction>())
                                  .at(0);
    instruction.address = like.address;
    instruction.scheduling = like.scheduling;
    return instruction;
  }

  const Candidate& candidate_;
  std::vector<Instruction> code_;
};

}  // namespace opclock::testing
