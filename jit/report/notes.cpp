#include "jit/report/notes.hpp"

#include <algorithm>
#include <format>

#include "jit/proof/stall_counts.hpp"
#include "jit/report/listing.hpp"
#include "jit/source/diagnostics.hpp"
#include "templates/protocol.h"

namespace opclock {
namespace {

template <class Test>
bool any_work(const TimedLoop& loop, Test test) {
  return std::ranges::any_of(loop.trip, [&](NodeId id) {
    return (loop.is(id, Role::work) || loop.is(id, Role::control)) && test(loop.instruction(id), loop.steps[id]);
  });
}

void note_what_is_left_out(const Subject& subject, std::vector<Note>& notes) {
  const Yardstick& yardstick = subject.yardstick;
  const TimedLoop& loop = yardstick.loop;
  std::vector<NodeId> hoisted = hoisted_nodes(yardstick);
  std::erase_if(hoisted, [&](NodeId id) {
    return loop.instruction(id).info.op_class == OpClass::move || loop.instruction(id).opcode.starts_with("S2");
  });
  const bool loads =
      std::ranges::any_of(hoisted, [&](NodeId id) { return loop.instruction(id).info.op_class == OpClass::load; });
  if (loads) {
    notes.emplace_back("fixed_address",
                       "A load from an address that never changes is done once, outside the timed loop. To time it, "
                       "make its index an operand.");
  } else if (std::ranges::any_of(hoisted, [&](NodeId id) { return loop.steps[id].origins != 0; })) {
    notes.emplace_back(
        "hoisted",
        "Work on operands that do not change is done once, outside the timed loop, and is not in the figures.");
  }
  if (yardstick.work > 0) return;
  if (subject.problem.mentions_shared && subject.shared_bytes == 0 && hoisted.empty()) {
    notes.emplace_back("shared_unused",
                       "The compiler removed the shared data, since nothing writes what is read or reads what is "
                       "written. Declare it at the top level of the prelude, and fill it in setup.");
    return;
  }
  notes.emplace_back(
      "free",
      yardstick.result_words.empty()
          ? "The code has no result and no effect, so it compiles to no instruction. Statements must end in a return."
          : "The expression needs no instruction for each evaluation, so there is nothing to time.");
}

void note_pitfalls(const Subject& subject, std::vector<Note>& notes) {
  const TimedLoop& loop = subject.yardstick.loop;
  const bool has_wide_words = std::ranges::any_of(loop.steps, [](const Step& step) {
    return step.slot && step.slot->kind == WordKind::pair && step.slot->operand != protocol::result_index;
  });
  const auto always_uses_doubles = [](const Instruction& instruction, const Step& step) {
    return step.controllers.empty() && (instruction.info.op_class == OpClass::float64 || instruction.has("F64"));
  };
  if (!has_wide_words && any_work(loop, always_uses_doubles)) {
    notes.emplace_back("double_precision",
                       "No operand is a double, but the code converts to or computes in double precision. A literal "
                       "without an f, or a double function, does that.");
  }
  if (any_work(loop, [](const Instruction& instruction, const Step& step) {
        return instruction.opcode == "CALL" && !step.controllers.empty();
      })) {
    notes.emplace_back("slow_path",
                       "Some values take a call to a slow-path routine. The figures are for the operands' own values.");
  } else if (any_work(loop, [](const Instruction& instruction, const Step&) { return instruction.opcode == "CALL"; })) {
    notes.emplace_back("call",
                       "The code calls a routine that is not inlined; the figures include the call and the return.");
  }
  // A reciprocal of a divisor that was rounded up is the first step of integer division.
  const auto starts_division = [](const FlowNode& node) {
    return node.instruction->opcode == "I2F" && node.instruction->has("RP");
  };
  const auto is_reciprocal = [](const FlowNode& node) {
    return node.instruction->opcode == "MUFU" && node.instruction->has("RCP");
  };
  if (std::ranges::any_of(loop.graph, starts_division) && std::ranges::any_of(loop.graph, is_reciprocal)) {
    notes.emplace_back("emulated_division",
                       "The GPU has no integer divider: the code takes a float reciprocal and corrects it. A divisor "
                       "that is known when compiling needs only a multiply.");
  } else if (any_work(loop, [](const Instruction& instruction, const Step&) {
               return instruction.opcode == "FCHK" || instruction.has("RCP64H");
             })) {
    notes.emplace_back("emulated_division",
                       "The GPU has no divider: the code refines an approximate reciprocal until it rounds correctly.");
  }
  if (any_work(loop, [&](const Instruction& instruction, const Step& step) {
        return instruction.is_local_access() && step.controllers.empty();
      })) {
    notes.emplace_back("local_memory",
                       "The code uses local memory: an array is indexed at run time, or registers spill.");
  } else if (any_work(loop,
                      [&](const Instruction& instruction, const Step&) { return instruction.is_local_access(); })) {
    notes.emplace_back("local_memory", "For some values the code uses local memory.");
  }
  if (const OperandMask deciding = subject.dependence.decide_branches; deciding != 0) {
    notes.emplace_back(
        "data_branch",
        std::format("The code branches on {}, so its cost depends on the values, and on whether lanes agree.",
                    operand_names(subject.problem, deciding)));
  }
}

void note_memory(const Subject& subject, std::vector<Note>& notes) {
  const TimedLoop& loop = subject.yardstick.loop;
  const auto has = [&](std::string_view start) {
    return any_work(loop,
                    [&](const Instruction& instruction, const Step&) { return instruction.opcode.starts_with(start); });
  };
  if (!subject.problem.has_setup && has("LDS") && !has("STS")) {
    notes.emplace_back("shared_unwritten",
                       "No setup fills the shared data, so the values that are read are arbitrary. The loads are real, "
                       "and are timed.");
  }
  const auto always_global = [](const Instruction& instruction, const Step& step) {
    return step.controllers.empty() && reaches_global_memory(instruction);
  };
  if (any_work(loop, always_global)) {
    const bool repeats = !subject.problem.fed && has("LD");
    notes.emplace_back("global_memory", std::format("{}The rate for each SM is with the other SMs idle; the rate for "
                                                    "the whole GPU is measured with all of them running.",
                                                    repeats ? "Each evaluation uses the same addresses, so loads hit "
                                                              "the nearest cache that may hold them; feed moves them. "
                                                            : ""));
  }
}

}  // namespace

std::string operand_names(const Problem& problem, OperandMask operands) {
  std::string names;
  for (std::size_t at = 0; at < problem.operands.size(); ++at) {
    if ((operands >> at & 1U) != 0)
      names += (names.empty() ? "" : operands >> (at + 1) == 0 ? " and " : ", ") + problem.operands[at];
  }
  return names;
}

std::vector<Note> notes_on_code(const Subject& subject) {
  std::vector<Note> notes;
  for (const Diagnostic& warning : warnings_in_log(subject.once.log, subject.problem.source)) {
    notes.emplace_back("compiler_warning",
                       std::format("{}:{}:{}: {}", warning.field, warning.line, warning.column, warning.message));
  }
  note_what_is_left_out(subject, notes);
  if (subject.yardstick.work == 0) return notes;
  note_pitfalls(subject, notes);
  note_memory(subject, notes);
  return notes;
}

std::vector<Note> notes_on_kernels(const Subject& subject, Figure figure, const Built* chosen,
                                   const std::vector<Built>& tried) {
  const std::string_view name = figure == Figure::latency ? "latency" : "throughput";
  if (tried.empty()) return {};
  if (chosen == nullptr) {
    return {{std::format("{}_unverified", name),
             std::format("There is no {}, because no kernel for it passed the proof. The last was rejected: {}.", name,
                         tried.back().flaw.value_or(""))}};
  }
  std::vector<Note> notes;
  const KernelPlan& plan = chosen->plan();
  const auto& loop = chosen->kernels.back().loop;
  if (!loop) return notes;
  if (figure == Figure::latency && plan.shape == Shape::independent) {
    notes.emplace_back(
        "back_to_back",
        "No result waits for an operand, so the latency is the time between back-to-back evaluations in one warp.");
  }
  const double work = static_cast<double>(loop->with_role(Role::work).size()) / plan.copies();
  if (std::abs(work - subject.yardstick.work) >= std::max(0.5, 0.03 * work)) {
    notes.emplace_back("timed_code_differs",
                       std::format("The compiler chose other instructions in the {} kernel: {:.3g} operations for an "
                                   "evaluation against the listing's {}, counting every path but no moves or branches.",
                                   name, work, subject.yardstick.work));
  }
  const double adapters = static_cast<double>(loop->with_role(Role::adapter).size()) / plan.copies();
  if (figure == Figure::throughput && adapters >= 0.5) {
    notes.emplace_back("widening",
                       std::format("The compiler widens narrow values with {:.2g} more instructions for each "
                                   "evaluation in the throughput kernel, so the true rate may be higher.",
                                   adapters));
  }
  return notes;
}

}  // namespace opclock
