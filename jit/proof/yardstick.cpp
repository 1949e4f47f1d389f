#include "jit/proof/yardstick.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "templates/protocol.h"

namespace opclock {
namespace {

bool has_fixed_time(const Instruction& instruction) {
  switch (instruction.info.op_class) {
    case OpClass::load:
    case OpClass::store:
    case OpClass::atomic:
    case OpClass::ordering:
    case OpClass::other:
      return false;
    // An instruction that signals a scoreboard ends sooner when its predicate is false.
    default:
      return instruction.guard.empty() || !instruction.scheduling.write_barrier;
  }
}

/// For each node, the most work instructions on a path that ends there.
std::vector<unsigned> work_depths(const TimedLoop& loop) {
  std::vector<unsigned> depths(loop.graph.size());
  for (const NodeId id : loop.trip) {
    for (const NodeId input : loop.inputs(id)) depths[id] = std::max(depths[id], depths[input]);
    if (loop.is(id, Role::work)) ++depths[id];
  }
  return depths;
}

void find_words(Yardstick& yardstick) {
  const TimedLoop& loop = yardstick.loop;
  std::vector<NodeId> consumers = loop.with_role(Role::work);
  std::ranges::copy(loop.with_role(Role::control), std::back_inserter(consumers));
  const NodeSet needed = ancestors(loop, consumers);
  const std::vector<unsigned> depths = work_depths(loop);
  for (const NodeId id : loop.with_role(Role::slot)) {
    const Word word = loop.steps[id].slot.value_or(Word());
    if (word.operand != protocol::result_index) {
      if ((loop.changing >> word.operand & 1U) == 0 || loop.instruction(id).opcode != "LDG") continue;
      yardstick.operand_words.push_back(word);
      if (needed[id]) yardstick.used_words.push_back(word);
      continue;
    }
    yardstick.result_words.push_back(word);
    const auto is_computed = [&](NodeId input) {
      return depths[input] > 0 && (loop.steps[input].origins & loop.changing) != 0;
    };
    if (std::ranges::any_of(loop.inputs(id), is_computed)) yardstick.computed_words.push_back(word);
  }
  for (auto* words :
       {&yardstick.operand_words, &yardstick.used_words, &yardstick.result_words, &yardstick.computed_words}) {
    std::ranges::sort(*words);
    words->erase(std::ranges::unique(*words).begin(), words->end());
  }
  for (const Step& step : loop.steps) {
    if (step.slot) yardstick.slot_words = std::max(yardstick.slot_words, step.slot->index + 1);
  }
}

}  // namespace

NodeSet ancestors(const TimedLoop& loop, const std::vector<NodeId>& ends) {
  NodeSet found(loop.graph.size());
  for (const NodeId id : ends) found[id] = true;
  for (const NodeId id : loop.trip | std::views::reverse) {
    if (!found[id]) continue;
    for (const NodeId input : loop.inputs(id)) found[input] = true;
  }
  return found;
}

unsigned longest_path(const TimedLoop& loop) { return std::ranges::max(work_depths(loop)); }

bool reaches_global_memory(const Instruction& instruction) {
  static const std::set<std::string_view> opcodes{"LD",   "LDG",    "ST",     "STG",  "ATOM", "ATOMG", "RED",
                                                  "REDG", "LDGSTS", "MEMBAR", "CCTL", "TEX",  "TLD"};
  const bool unknown_access = instruction.info.name.empty() && instruction.address_operand();
  return opcodes.contains(instruction.opcode) || unknown_access || instruction.is_opaque_call();
}

bool writes_global_memory(const TimedLoop& loop) {
  for (NodeId id = 0; id < loop.graph.size(); ++id) {
    const Instruction& instruction = loop.instruction(id);
    const bool only_reads =
        instruction.info.op_class == OpClass::load || instruction.opcode == "MEMBAR" || instruction.opcode == "CCTL";
    if (!reaches_global_memory(instruction) || only_reads || instruction.opcode == "LDGSTS" || loop.steps[id].slot)
      continue;
    const auto is_harness_address = [&](const Source& source) {
      return source.use.operand == instruction.address_operand() && loop.is(source.node, Role::counter);
    };
    if (std::ranges::none_of(loop.graph[id].sources, is_harness_address)) return true;
  }
  return false;
}

Yardstick make_yardstick(TimedLoop once) {
  Yardstick yardstick{std::move(once)};
  const TimedLoop& loop = yardstick.loop;
  find_words(yardstick);
  yardstick.counts = loop.work_counts(Paths::all);
  yardstick.feeds_all = loop.changing;
  std::set<Register> registers;
  for (const NodeId id : loop.trip) {
    const FlowNode& node = loop.graph[id];
    if (node.in_subroutine() || (node.next.size() > 1 && !loop.is(id, Role::counter))) yardstick.straight = false;
    if (!loop.is(id, Role::work)) continue;
    ++yardstick.work;
    if (!node.in_subroutine()) ++yardstick.inline_work;
    yardstick.fixed_time &= has_fixed_time(*node.instruction);
    yardstick.uses_global_memory |= reaches_global_memory(*node.instruction);
    yardstick.feeds_all &= loop.steps[id].origins;
    registers.insert(node.access.writes.begin(), node.access.writes.end());
    for (const RegisterUse use : node.access.reads) registers.insert(use.id);
  }
  yardstick.fixed_time &= yardstick.straight;
  yardstick.registers =
      static_cast<unsigned>(std::distance(registers.begin(), registers.lower_bound(first_uniform_register)));
  return yardstick;
}

}  // namespace opclock
