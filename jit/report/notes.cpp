#include "jit/report/notes.hpp"

#include <algorithm>
#include <format>

#include "jit/source/diagnostics.hpp"

namespace opclock {
namespace {

using result::Note;

template <class Test>
bool any_work(const TimedLoop& loop, Test test) {
  return std::ranges::any_of(
      loop.trip, [&](NodeId id) { return loop.is(id, Role::work) && test(loop.instruction(id), loop.facts[id]); });
}

void note_what_is_left_out(const Evaluation& evaluation, std::vector<Note>& notes) {
  const Reference& reference = evaluation.reference;
  const TimedLoop& loop = reference.loop;
  std::vector<NodeId> hoisted = hoisted_nodes(loop, reference.work.empty() ? reference.work : reference.copy);
  const auto is_index = [&](NodeId id) {
    return loop.instruction(id).text.contains("SR_TID") || loop.instruction(id).text.contains("SR_CTAID");
  };
  const bool reads_index = std::ranges::any_of(hoisted, is_index);
  std::erase_if(hoisted, [&](NodeId id) {
    return loop.instruction(id).info.op_class == OpClass::move || loop.instruction(id).opcode.starts_with("S2");
  });
  if (std::ranges::any_of(hoisted, [&](NodeId id) { return loop.instruction(id).info.op_class == OpClass::load; })) {
    notes.emplace_back("fixed_address",
                       std::format("A load's address never changes, so ptxas does it once, outside the timed loop{}. "
                                   "To time it, make its index an operand.",
                                   reference.work.empty() ? ", and nothing is left to time" : ""));
  } else if (std::ranges::any_of(hoisted, [&](NodeId id) { return reads_index || loop.facts[id].origins != 0; })) {
    notes.emplace_back("hoisted",
                       "Work on operands and indexes that do not change is done once, outside the timed loop, and is "
                       "not in the figures.");
  } else if (reference.work.empty() && !reference.is_free) {
    notes.emplace_back("hoisted",
                       "All of the work is done once, outside the timed loop. To time it, give it an operand.");
  }
  if (evaluation.times_constants() && !reference.work.empty()) {
    notes.emplace_back("invariant_work",
                       "All of the work is on const operands or on the thread's and block's indexes, so it is timed as "
                       "if they changed. In a loop of yours it would be done once.");
  }
  if (!reference.is_free) return;
  if (evaluation.snippet().mentions_shared && evaluation.shared_bytes == 0) {
    notes.emplace_back("shared_unused",
                       "The compiler removed the shared data, since nothing writes what is read or reads what is "
                       "written. Declare it at the top level of the prelude, and fill it in setup.");
    return;
  }
  const bool has_result =
      !evaluation.module().results.empty() || !evaluation.module().outputs_of(protocol::result_index).empty();
  notes.emplace_back(
      "free", has_result
                  ? "The expression needs no instruction, so there is nothing to time."
                  : "The code returns nothing, writes no operand and has no effect, so it compiles to no instruction.");
}

void note_pitfalls(const Evaluation& evaluation, std::vector<Note>& notes) {
  const TimedLoop& loop = evaluation.reference.loop;
  const bool has_wide_words =
      std::ranges::any_of(evaluation.module().words, [](const Word& word) { return bits_of(word.type) == 64; });
  const auto always_uses_doubles = [](const Instruction& instruction, const NodeFacts& facts) {
    return facts.controllers.empty() && (instruction.info.op_class == OpClass::float64 || instruction.has("F64"));
  };
  if (!has_wide_words && any_work(loop, always_uses_doubles)) {
    notes.emplace_back("double_precision",
                       "No operand is a double, but the code converts to or computes in double precision. A literal "
                       "without an f, or a double function, does that.");
  }
  if (any_work(loop, [](const Instruction& instruction, const NodeFacts& facts) {
        return instruction.opcode == "CALL" && !facts.controllers.empty();
      })) {
    notes.emplace_back("slow_path",
                       "Some values take a call to a slow-path routine. The figures are for the operands' own values.");
  } else if (any_work(loop,
                      [](const Instruction& instruction, const NodeFacts&) { return instruction.opcode == "CALL"; })) {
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
  if (std::ranges::any_of(loop.code->graph, starts_division) && std::ranges::any_of(loop.code->graph, is_reciprocal)) {
    notes.emplace_back("emulated_division",
                       "The GPU has no integer divider: the code takes a float reciprocal and corrects it. A divisor "
                       "that is known when compiling needs only a multiply.");
  } else if (any_work(loop, [](const Instruction& instruction, const NodeFacts&) {
               return instruction.opcode == "FCHK" || instruction.has("RCP64H");
             })) {
    notes.emplace_back("emulated_division",
                       "The GPU has no divider: the code refines an approximate reciprocal until it rounds correctly.");
  }
  if (any_work(loop, [&](const Instruction& instruction, const NodeFacts& facts) {
        return instruction.is_local_access() && facts.controllers.empty();
      })) {
    notes.emplace_back("local_memory",
                       "The code uses local memory: an array is indexed at run time, or registers spill.");
  } else if (any_work(loop, [&](const Instruction& instruction, const NodeFacts&) {
               return instruction.is_local_access();
             })) {
    notes.emplace_back("local_memory", "For some values the code uses local memory.");
  }
  if (const OperandMask deciding = evaluation.dependence.decide_branches; deciding != 0) {
    notes.emplace_back(
        "data_branch",
        std::format("The code branches on {}, so its cost depends on the values, and on whether lanes agree.",
                    operand_names(evaluation.snippet(), deciding)));
  }
}

std::string_view addresses_in_words(const Evaluation& evaluation) {
  if (!evaluation.draws.empty()) return "Each evaluation draws its random indexes anew. ";
  if (evaluation.moves_through_memory() || !evaluation.reference.reads_global_memory) return "";
  return "Each evaluation uses the same addresses, so loads hit the nearest cache that may hold them; carry or feed "
         "moves them. ";
}

void note_memory(const Evaluation& evaluation, std::vector<Note>& notes) {
  const TimedLoop& loop = evaluation.reference.loop;
  const auto has = [&](std::string_view start) {
    return any_work(
        loop, [&](const Instruction& instruction, const NodeFacts&) { return instruction.opcode.starts_with(start); });
  };
  if (!evaluation.snippet().has_setup && has("LDS") && !has("STS") && !evaluation.features().is_asynchronous()) {
    notes.emplace_back("shared_unwritten",
                       "No setup fills the shared data, so the values that are read are arbitrary. The loads are real, "
                       "and are timed.");
  }
  const auto always_global = [](const Instruction& instruction, const NodeFacts& facts) {
    return facts.controllers.empty() && instruction.reaches_global_memory();
  };
  if (any_work(loop, always_global) &&
      (evaluation.launch().cluster == 1 || !evaluation.features().data.arrays.empty())) {
    notes.emplace_back(
        "global_memory",
        std::format("{}{}", addresses_in_words(evaluation),
                    evaluation.launch().same_blocks
                        ? "Both rates are measured with all SMs running."
                        : "The rate for each SM is with the other SMs idle; the rate for the whole GPU is measured "
                          "with all of them running."));
  }
}

void note_launch(const Evaluation& evaluation, std::vector<Note>& notes) {
  const LaunchShape& launch = evaluation.launch();
  if (launch.is_guess) {
    notes.emplace_back(
        "threads_guessed",
        std::format("The code depends on the block's size but does not say what that must be, so blocks "
                    "of {} threads were taken. Set threads (--threads) to the size that it is written for.",
                    launch.threads));
  }
  if (evaluation.features().has_dynamic_shared && !launch.shared_bytes) {
    notes.emplace_back("shared_bytes_guessed",
                       std::format("The extern __shared__ array was given all that a block can have, {} bytes, which "
                                   "leaves room for one block on an SM. Set shared_bytes (--shared-bytes) to its size.",
                                   dynamic_shared_bytes(evaluation)));
  }
  OperandMask unasked = 0;
  for (const auto [word, result, kind] : evaluation.carries)
    unasked |= kind == Carry::Kind::own ? 0 : operand_bit(evaluation.module().words[word].operand);
  unasked &= ~evaluation.snippet().carried;
  if (unasked != 0) {
    notes.emplace_back("carried", std::format("Each evaluation starts from what the one before left in {}, as the "
                                              "accumulators of wgmma and the phase of an mbarrier must.",
                                              operand_names(evaluation.snippet(), unasked)));
  }
  if (evaluation.features().has_tcgen05) {
    notes.emplace_back("not_proved",
                       "The proof does not know what tcgen05 instructions read and write, so the code "
                       "is listed but not timed.");
  }
}

}  // namespace

std::string operand_names(const Snippet& snippet, OperandMask operands) {
  std::string names;
  for (unsigned at = 0; operands >> at != 0; ++at) {
    if ((operands & operand_bit(at)) == 0) continue;
    names += names.empty() ? "" : operands >> (at + 1) == 0 ? " and " : ", ";
    names += at < snippet.operands.size() ? snippet.operands[at] : "the thread's index";
  }
  return names;
}

std::string_view name_of(Figure figure) { return figure == Figure::latency ? "latency" : "throughput"; }

std::vector<Note> notes_on_code(const Evaluation& evaluation) {
  std::vector<Note> notes;
  for (const Diagnostic& warning : warnings_in_log(evaluation.program->log, evaluation.snippet().source)) {
    notes.emplace_back("compiler_warning",
                       std::format("{}:{}:{}: {}", warning.field, warning.line, warning.column, warning.message));
  }
  note_what_is_left_out(evaluation, notes);
  if (evaluation.reference.work.empty()) return notes;
  note_pitfalls(evaluation, notes);
  note_memory(evaluation, notes);
  note_launch(evaluation, notes);
  return notes;
}

std::vector<Note> notes_on_kernels(Figure figure, const std::vector<Candidate>& tried) {
  if (tried.empty()) return {};
  const Candidate* chosen = best_of(tried);
  if (chosen == nullptr) {
    return {{std::format("{}_unverified", name_of(figure)),
             std::format("There is no {}, because no kernel for it passed the proof. The last was rejected: {}.",
                         name_of(figure), tried.back().proof.error())}};
  }
  std::vector<Note> notes;
  if (figure == Figure::latency && !chosen->experiment->is_dependent()) {
    notes.emplace_back("back_to_back",
                       "No result waits for an operand, so the latency is the time between back-to-back evaluations.");
  }
  if (chosen->proof->differs) {
    notes.emplace_back("timed_code_differs",
                       std::format("The compiler chose other instructions in the {0} kernel than for one evaluation "
                                   "alone. The {0} is for those, and has a listing of its own.",
                                   name_of(figure)));
  }
  return notes;
}

}  // namespace opclock
