#include "jit/proof/timed_loop.hpp"

#include <algorithm>
#include <ranges>

#include "jit/proof/adapters.hpp"
#include "templates/protocol.h"

namespace opclock {
namespace {

/// More origins, beside the operands: any load; the kernel's parameters, which users' code cannot name; and anything
/// that must be done each time whatever its inputs are.
constexpr OperandMask from_memory = 1U << 29U;
constexpr OperandMask from_parameters = 1U << 30U;
constexpr OperandMask from_effect = 1U << 31U;

bool is_mark(const Instruction& instruction, unsigned event) {
  return instruction.opcode == "PMTRIG" && instruction.operands.size() == 1 &&
         immediate(instruction.operands[0]) == 1U << event;
}

bool is_parameter(std::string_view operand, unsigned parameters_offset) {
  constexpr std::string_view bank = "c[0x0][";
  const std::size_t at = operand.find(bank);
  if (at == std::string_view::npos) return false;
  const std::string_view offset = operand.substr(at + bank.size());
  return immediate(offset.substr(0, offset.find(']'))).value_or(0) >= parameters_offset;
}

Word word_at(const Instruction& instruction, std::string_view address) {
  const std::size_t plus = address.rfind("+0x");
  const auto offset = static_cast<unsigned>(
      plus == std::string_view::npos ? 0 : immediate(address.substr(plus + 1, address.size() - plus - 2)).value_or(0));
  const unsigned mark = offset % protocol::slot_bytes;
  const bool is_byte = instruction.has("U8") || instruction.has("S8");
  WordKind kind = instruction.has("64") ? WordKind::pair : WordKind::whole;
  if (mark == protocol::bool_mark) kind = WordKind::boolean;
  if (mark == protocol::bits_mark) kind = WordKind::bits16;
  if (mark == protocol::signed_mark) kind = is_byte ? WordKind::signed8 : WordKind::signed16;
  if (mark == protocol::unsigned_mark) kind = is_byte ? WordKind::unsigned8 : WordKind::unsigned16;
  return {offset % protocol::word_bytes / protocol::slot_bytes, offset / protocol::word_bytes % protocol::max_words,
          kind};
}

class Analysis {
 public:
  Analysis(TimedLoop& loop, const LoopOptions& options)
      : loop_(loop), graph_(loop.graph), steps_(loop.steps), options_(options) {}

  std::optional<std::string> run() {
    const auto start = find_mark(protocol::loop_start_event);
    const auto end = find_mark(protocol::loop_end_event);
    if (!start || !end) return "its timed loop is missing or stands twice";
    trace_data();
    find_trip(*start, *end);
    if (loop_.trip.empty()) return "its timed loop is gone";
    trace_control(*end);
    for (const NodeId id : loop_.trip) {
      if (const auto& slot = steps_[id].slot; slot && slot->operand != protocol::result_index)
        loop_.changing |= 1U << slot->operand;
    }
    loop_.changing = options_.changing.value_or(loop_.changing);
    for (NodeId id = 0; id < graph_.size(); ++id) steps_[id].role = role_of(id);
    mark_adapters(loop_, options_.links_narrow_result);
    return std::nullopt;
  }

 private:
  [[nodiscard]] auto all_nodes() const { return std::views::iota(NodeId{0}, static_cast<NodeId>(graph_.size())); }

  [[nodiscard]] std::optional<NodeId> find_mark(unsigned event) const {
    auto marks = all_nodes() | std::views::filter([&](NodeId id) { return is_mark(loop_.instruction(id), event); });
    return std::ranges::distance(marks) == 1 ? std::optional(*marks.begin()) : std::nullopt;
  }

  [[nodiscard]] OperandMask origins_of_operand(NodeId id, std::size_t operand) const {
    OperandMask origins =
        is_parameter(loop_.instruction(id).operands[operand], loop_.code->parameters_offset) ? from_parameters : 0;
    for (const Source& source : graph_[id].sources) {
      if (source.use.operand == operand) origins |= steps_[source.node].data_origins;
    }
    return origins;
  }

  [[nodiscard]] bool is_link(NodeId id) const {
    const Instruction& instruction = loop_.instruction(id);
    return instruction.opcode == "PRMT" && instruction.operands.size() == 4 &&
           origins_of_operand(id, 2) == from_parameters;
  }

  /// A volatile global access through the kernel's buffer.
  [[nodiscard]] std::optional<Word> slot_of(NodeId id) const {
    const Instruction& instruction = loop_.instruction(id);
    const auto address = instruction.address_operand();
    if ((instruction.opcode != "LDG" && instruction.opcode != "STG") || !instruction.has("STRONG") || !address)
      return std::nullopt;
    if (origins_of_operand(id, *address) != from_parameters) return std::nullopt;
    return word_at(instruction, instruction.operands[*address]);
  }

  /// The harness's own accesses pass nothing on through memory.
  [[nodiscard]] bool passes_data(const Source& source) const {
    return source.use.id < local_memory || !steps_[source.node].slot;
  }

  template <class Update>
  void until_stable(Update update) {
    for (bool changed = true; std::exchange(changed, false);) {
      for (const NodeId id : all_nodes()) changed |= update(id, steps_[id]);
    }
  }

  static bool add(OperandMask& mask, OperandMask more) { return std::exchange(mask, mask | more) != mask; }

  void trace_data() {
    // First the parameters alone, which show the slots; then the operands, which start there.
    until_stable([&](NodeId id, Step& step) {
      const Instruction& instruction = loop_.instruction(id);
      const OpClass op_class = instruction.info.op_class;
      if (op_class == OpClass::store || op_class == OpClass::atomic || instruction.opcode == "LDG")
        return add(step.data_origins, from_memory);
      const auto names_parameter = [&](const std::string& operand) {
        return is_parameter(operand, loop_.code->parameters_offset);
      };
      OperandMask origins = std::ranges::any_of(instruction.operands, names_parameter) ? from_parameters : 0;
      for (const Source& source : graph_[id].sources) origins |= steps_[source.node].data_origins;
      return add(step.data_origins, origins);
    });
    for (const NodeId id : all_nodes()) steps_[id].slot = slot_of(id);
    for (Step& step : steps_) step.data_origins &= ~from_memory;
    until_stable([&](NodeId id, Step& step) {
      if (step.slot) return loop_.instruction(id).opcode == "LDG" && add(step.data_origins, 1U << step.slot->operand);
      OperandMask origins = 0;
      for (const Source& source : graph_[id].sources) {
        if (passes_data(source)) origins |= steps_[source.node].data_origins;
      }
      return add(step.data_origins, origins & ~from_parameters);
    });
  }

  [[nodiscard]] bool is_harness(NodeId id) const { return steps_[id].data_origins == from_parameters; }

  void find_trip(NodeId start, NodeId end) {
    const auto is_end = [&](NodeId id) { return id == end; };
    const NodeSet region = reachable(graph_, {start}, Direction::forward, is_end);
    const auto blocked = [&](NodeId id) {
      return !region[id] || (options_.has_cold_block && steps_[id].slot && loop_.instruction(id).guard.empty());
    };
    std::vector<NodeId> latches;
    for (const NodeId id : all_nodes()) {
      if (region[id] && graph_[id].next.size() > 1 && is_harness(id) &&
          reachable(graph_, {id}, Direction::forward, blocked)[id])
        latches.push_back(id);
    }
    const NodeSet after = reachable(graph_, latches, Direction::forward, blocked);
    const NodeSet before = reachable(graph_, latches, Direction::backward, blocked);
    const NodeSet ends = reachable(graph_, {end}, Direction::backward, [](NodeId) { return false; });
    const NodeSet with_cold = reachable(graph_, latches, Direction::forward, is_end);
    for (const NodeId id : all_nodes()) {
      // A path that ends in a trap belongs to the trip, though it never comes back.
      if (after[id] && (before[id] || !ends[id]))
        loop_.trip.push_back(id);
      else if (with_cold[id])
        loop_.cold.push_back(id);
    }
  }

  /// A load from a fixed address may leave the loop, unless it is volatile or the expression itself writes memory.
  [[nodiscard]] bool is_effect(NodeId id, bool writes_memory) const {
    const Instruction& instruction = loop_.instruction(id);
    switch (instruction.info.op_class) {
      case OpClass::store:
        return instruction.opcode != "STL";
      case OpClass::atomic:
      case OpClass::ordering:
      case OpClass::warp:
        return true;
      case OpClass::load:
        return !instruction.info.name.starts_with("LDC") && instruction.opcode != "LDL" &&
               (writes_memory || instruction.has("STRONG") ||
                (instruction.opcode.starts_with("LDS") && loop_.code->has_volatile_shared_loads));
      default:
        return false;
    }
  }

  void trace_control(NodeId end) {
    const std::vector<NodeId> meeting = meeting_points(graph_, end);
    const auto is_users = [&](NodeId id) { return !steps_[id].slot && !is_harness(id); };
    const bool writes_memory = std::ranges::any_of(loop_.trip, [&](NodeId id) {
      return is_users(id) && std::ranges::contains(graph_[id].access.writes, other_memory);
    });
    for (const NodeId id : loop_.trip) {
      if (!is_users(id)) continue;
      if (is_effect(id, writes_memory)) steps_[id].origins |= from_effect;
      if (graph_[id].next.size() < 2) continue;
      const auto leaves = [&](NodeId other) {
        return other == meeting[id] || !loop_.in_trip(other) || (is_harness(other) && graph_[other].next.size() > 1);
      };
      const NodeSet decided = reachable(graph_, {id}, Direction::forward, leaves);
      steps_[id].closes_loop = decided[id];
      for (const NodeId other : loop_.trip) {
        if (decided[other]) steps_[other].controllers.push_back(id);
      }
    }
    until_stable([&](NodeId id, Step& step) {
      OperandMask origins = step.data_origins;
      if (is_users(id)) {
        for (const Source& source : graph_[id].sources)
          origins |= passes_data(source) ? steps_[source.node].origins : 0;
        for (const NodeId controller : step.controllers) origins |= steps_[controller].origins;
      }
      return add(step.origins, origins & ~from_parameters);
    });
  }

  [[nodiscard]] bool is_changing(NodeId id) const { return (steps_[id].origins & (loop_.changing | from_effect)) != 0; }

  /// Whether the node's guard is the expression's own.
  [[nodiscard]] bool chooses(NodeId id) const {
    return std::ranges::any_of(graph_[id].sources, [&](const Source& source) {
      return source.use.operand == no_operand && source.use.id == graph_[id].access.guard && !is_harness(source.node);
    });
  }

  [[nodiscard]] Role role_of(NodeId id) const {
    const Instruction& instruction = loop_.instruction(id);
    if (steps_[id].slot) return Role::slot;
    if (is_mark(instruction, protocol::fence_event)) return Role::fence;
    if (is_link(id)) return Role::link;
    if (is_harness(id)) return Role::counter;
    if (instruction.info.op_class == OpClass::control) return Role::control;
    if (!is_changing(id)) return Role::steady;
    return instruction.info.op_class == OpClass::move && !chooses(id) ? Role::move : Role::work;
  }

  TimedLoop& loop_;
  const FlowGraph& graph_;
  std::vector<Step>& steps_;
  const LoopOptions& options_;
};

}  // namespace

unsigned registers_of(const std::vector<Word>& words) {
  return std::ranges::fold_left(words, 0U, [](unsigned sum, const Word& word) { return sum + word.registers(); });
}

bool TimedLoop::in_trip(NodeId id) const { return std::ranges::binary_search(trip, id); }

std::vector<NodeId> TimedLoop::with_role(Role role) const {
  return trip | std::views::filter([&](NodeId id) { return is(id, role); }) | std::ranges::to<std::vector>();
}

std::vector<NodeId> TimedLoop::inputs(NodeId id) const {
  std::vector<NodeId> found = steps[id].controllers;
  for (const Source& source : graph[id].sources) {
    if (source.use.id < local_memory || (!steps[source.node].slot && !steps[id].slot)) found.push_back(source.node);
  }
  std::erase_if(found, [&](NodeId input) { return input >= id || !in_trip(input); });
  return found;
}

OpClass TimedLoop::class_of(NodeId id) const {
  const OpClass op_class = instruction(id).info.op_class;
  return op_class == OpClass::move ? OpClass::simple : op_class;
}

ClassCounts TimedLoop::work_counts(Paths paths) const {
  ClassCounts counts{};
  for (const NodeId id : with_role(Role::work)) {
    if (paths == Paths::all || steps[id].controllers.empty()) ++counts.at(static_cast<std::size_t>(class_of(id)));
  }
  return counts;
}

std::expected<TimedLoop, std::string> find_timed_loop(std::shared_ptr<const KernelCode> code,
                                                      const LoopOptions& options) {
  auto graph = make_flow_graph(code->instructions);
  if (!graph) return std::unexpected(graph.error());
  TimedLoop loop{std::move(code), std::move(*graph)};
  loop.steps.resize(loop.graph.size());
  if (auto problem = Analysis(loop, options).run()) return std::unexpected(*problem);
  return loop;
}

}  // namespace opclock
