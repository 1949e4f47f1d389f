#include "jit/proof/reference.hpp"

#include <algorithm>
#include <set>

namespace opclock {
namespace {

bool has_fixed_time(const Instruction& instruction) {
  const OpClass op_class = instruction.info.op_class;
  if (op_class == OpClass::load || op_class == OpClass::query || has_effect(op_class)) return false;
  // An instruction that signals a scoreboard ends sooner when its predicate is false.
  return instruction.guard.empty() || !instruction.scheduling.write_barrier;
}

template <class T>
void make_unique(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

void find_used_words(Reference& reference, const PtxModule& module) {
  const TimedLoop& loop = reference.loop;
  std::vector<NodeId> readers = reference.work;
  NodeSet seen(loop.facts.size());
  for (std::size_t at = 0; at < readers.size(); ++at) {
    for (const auto& [id, use] : loop.node(readers[at]).sources) {
      if (use.id >= local_memory || !loop.facts[id].in_trip || seen[id]) continue;
      seen[id] = true;
      if (loop.is(id, Role::link) || loop.is(id, Role::filler)) readers.push_back(id);
      const unsigned word = loop.facts[id].slot.value_or(keep_slot) - word_slot(0);
      if (word < module.words.size()) reference.used_words.push_back(word);
    }
  }
  make_unique(reference.used_words);
}

void find_results(Reference& reference, const PtxModule& module) {
  const TimedLoop& loop = reference.loop;
  const unsigned first = result_slot(module, 0);
  for (const NodeId store : loop.with_role(Role::slot)) {
    const unsigned result = loop.facts[store].slot.value_or(keep_slot) - first;
    if (result >= module.results.size()) continue;
    std::vector<NodeId> makers = loop.producers(store);
    for (const NodeId link : loop.producers(store)) {
      if (loop.is(link, Role::link)) std::ranges::copy(loop.producers(link), std::back_inserter(makers));
    }
    for (const NodeId branch : loop.facts[store].controllers) {
      if (loop.is(branch, Role::link)) std::ranges::copy(loop.producers(branch), std::back_inserter(makers));
    }
    // A branch may pick between two constants.
    for (const Source& source : loop.node(store).sources) {
      if (loop.is(source.node, Role::filler))
        std::ranges::copy(loop.facts[source.node].controllers, std::back_inserter(makers));
    }
    std::erase_if(makers, [&](NodeId id) { return !loop.is(id, Role::work); });
    for (const NodeId id : makers) {
      const auto overwrites = [&](NodeId other) {
        return other > id && loop.node(other).access.writes == loop.node(id).access.writes;
      };
      if (std::ranges::none_of(makers, overwrites)) reference.ends.push_back(id);
      reference.computed_results.push_back(result);
      if (loop.instruction(id).scheduling.write_barrier) reference.slow_results.push_back(result);
      reference.is_dependent |= (loop.facts[id].origins & reference.changing) != 0;
    }
  }
  make_unique(reference.ends);
  make_unique(reference.computed_results);
  make_unique(reference.slow_results);
}

}  // namespace

unsigned Reference::count(OpClass op_class) const {
  return static_cast<unsigned>(
      std::ranges::count(work, op_class, [&](NodeId id) { return loop.instruction(id).info.op_class; }));
}

Reference make_reference(TimedLoop loop, const PtxModule& module, OperandMask changing) {
  Reference reference{.loop = std::move(loop), .changing = changing, .feeds_all = changing};
  reference.graph = make_work_graph(reference.loop);
  reference.work = reference.loop.with_role(Role::work);
  const TimedLoop& own = reference.loop;
  // Reading an index or an address is no work.
  reference.is_free = reference.work.empty() && std::ranges::all_of(hoisted_nodes(own, {}), [&](NodeId id) {
                        const OpClass op_class = own.instruction(id).info.op_class;
                        return op_class == OpClass::move || op_class == OpClass::query;
                      });
  find_used_words(reference, module);
  find_results(reference, module);
  for (const NodeId id : reference.work) {
    const FlowNode& node = reference.loop.node(id);
    if (node.in_subroutine() || node.next.size() > 1) reference.is_straight = false;
    if (!node.in_subroutine()) ++reference.inline_work;
    reference.has_fixed_time &= has_fixed_time(*node.instruction);
    reference.uses_global_memory |= node.instruction->reaches_global_memory();
    reference.reads_global_memory |= node.instruction->reads_global_memory();
    reference.feeds_all &= reference.loop.facts[id].origins;
  }
  reference.has_fixed_time &= reference.is_straight;
  // Straight copies share what is loop-invariant; between branches each copy repeats it.
  std::ranges::copy_if(own.trip, std::back_inserter(reference.copy), [&](NodeId id) {
    return own.is(id, Role::work) ||
           (own.is(id, Role::invariant) && !own.facts[id].is_between && !reference.is_straight);
  });
  return reference;
}

unsigned registers_named(const TimedLoop& loop, const std::vector<NodeId>& nodes) {
  std::set<Register> registers;
  for (const NodeId id : nodes) {
    const RegisterAccess& access = loop.node(id).access;
    registers.insert(access.writes.begin(), access.writes.end());
    for (const RegisterUse use : access.reads) registers.insert(use.id);
  }
  return static_cast<unsigned>(std::distance(registers.begin(), registers.lower_bound(first_uniform_register)));
}

std::vector<NodeId> hoisted_nodes(const TimedLoop& loop, const std::vector<NodeId>& work) {
  std::vector<NodeId> pending = work;
  for (const NodeId id : loop.with_role(Role::slot)) {
    if (loop.instruction(id).info.op_class == OpClass::store) pending.push_back(id);
  }
  NodeSet seen(loop.facts.size());
  for (const NodeId id : work) seen[id] = true;
  std::vector<NodeId> hoisted;
  while (!pending.empty()) {
    const NodeId reader = pending.back();
    pending.pop_back();
    for (const auto& [id, use] : loop.node(reader).sources) {
      const bool is_address = loop.facts[reader].slot && use.operand == loop.instruction(reader).address_operand();
      if (seen[id] || is_address || use.id >= local_memory || loop.facts[id].role < Role::filler) continue;
      seen[id] = true;
      pending.push_back(id);
      const bool is_constant = loop.is(id, Role::filler) && (loop.facts[id].origins == 0 || !loop.facts[id].in_trip);
      if (is_constant || loop.is(id, Role::invariant) || !loop.facts[id].in_trip) hoisted.push_back(id);
    }
  }
  std::ranges::sort(hoisted);
  return hoisted;
}

bool writes_global_memory(const TimedLoop& loop, bool with_setup) {
  for (NodeId id = 0; id < loop.facts.size(); ++id) {
    if (!with_setup && !loop.facts[id].in_trip) continue;
    const Instruction& instruction = loop.instruction(id);
    const bool only_reads = instruction.info.op_class == OpClass::load || instruction.opcode == "MEMBAR" ||
                            instruction.opcode == "CCTL" ||
                            (instruction.reads_global_memory() && instruction.info.op_class != OpClass::atomic);
    if (instruction.reaches_global_memory() && !only_reads && !loop.facts[id].uses_buffer) return true;
  }
  return false;
}

}  // namespace opclock
