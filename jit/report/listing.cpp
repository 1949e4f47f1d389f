#include "jit/report/listing.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <ranges>

#include "jit/report/pipes.hpp"
#include "templates/protocol.h"

namespace opclock {
namespace {

bool is_conditional(const TimedLoop& loop, NodeId id) {
  return !loop.steps[id].controllers.empty() || loop.graph[id].in_subroutine();
}

/// The nodes to show, by address. A subroutine that is called twice is shown once.
std::map<unsigned, NodeId> shown_nodes(const Yardstick& yardstick) {
  const TimedLoop& loop = yardstick.loop;
  if (yardstick.work == 0) return {};
  const NodeSet feeds_work = ancestors(loop, loop.with_role(Role::work));
  const auto is_shown = [&](NodeId id) {
    const std::string& opcode = loop.instruction(id).opcode;
    const auto from_harness = [&](NodeId input) { return loop.is(input, Role::slot) || loop.is(input, Role::adapter); };
    switch (loop.steps[id].role) {
      case Role::work:
        return true;
      case Role::control:
        return opcode != "NOP" && opcode != "PMTRIG";
      // Straight copies share such work; between branches each copy repeats it.
      case Role::steady:
        return !yardstick.straight && (feeds_work[id] || is_conditional(loop, id));
      case Role::move:
        return is_conditional(loop, id) || (feeds_work[id] && !std::ranges::all_of(loop.inputs(id), from_harness));
      default:
        return false;
    }
  };
  std::map<unsigned, NodeId> shown;
  for (const NodeId id : loop.trip | std::views::filter(is_shown)) shown.emplace(loop.instruction(id).address, id);
  return shown;
}

/// Rough cycles from issue to result: enough to tell which path is the longest.
unsigned weight_of(const Instruction& instruction) {
  switch (instruction.info.op_class) {
    case OpClass::load:
    case OpClass::atomic:
    case OpClass::tensor:
      return 24;
    case OpClass::float64:
      return 8;
    case OpClass::half:
    case OpClass::wide_multiply:
      return 6;
    default:
      return instruction.scheduling.write_barrier ? 18 : 4;
  }
}

/// The longest path of dependencies through the code that always runs.
NodeSet critical_path(const TimedLoop& loop) {
  std::vector<unsigned> length(loop.graph.size());
  std::vector<std::optional<NodeId>> longest_input(loop.graph.size());
  std::optional<NodeId> end;
  for (const NodeId id : loop.trip) {
    if (!loop.steps[id].controllers.empty()) continue;
    for (const NodeId input : loop.inputs(id)) {
      if (length[input] > length[id]) length[id] = length[input], longest_input[id] = input;
    }
    if (!loop.is(id, Role::work)) continue;
    length[id] += weight_of(loop.instruction(id));
    if (!end || length[id] >= length[*end]) end = id;
  }
  NodeSet critical(loop.graph.size());
  for (; end; end = longest_input[*end]) critical[*end] = true;
  return critical;
}

Json set_bits(unsigned mask) {
  Json bits = Json::array();
  for (unsigned bit = 0; mask >> bit != 0; ++bit) {
    if ((mask >> bit & 1U) != 0) bits.push_back(bit);
  }
  return bits;
}

Json annotated(const Instruction& instruction, const std::string& text) {
  const Scheduling& scheduling = instruction.scheduling;
  const auto or_null = [](std::optional<unsigned> barrier) { return barrier ? Json(*barrier) : Json(); };
  const auto text_or_null = [](std::string_view words) { return words.empty() ? Json() : Json(words); };
  return {{"text", text},
          {"label", nullptr},
          {"opcode", instruction.opcode},
          {"stall", scheduling.stall},
          {"yield", scheduling.yield},
          {"write_barrier", or_null(scheduling.write_barrier)},
          {"read_barrier", or_null(scheduling.read_barrier)},
          {"wait", set_bits(scheduling.wait_mask)},
          {"reuse", set_bits(scheduling.reuse_mask)},
          {"pipe", text_or_null(pipe_of(instruction))},
          {"meaning", text_or_null(instruction.info.meaning)}};
}

/// Labels in place of addresses, which would change with the harness. A branch to an instruction that is not shown
/// leads to the next one that is, or to the end.
class Labels {
 public:
  Labels(const TimedLoop& loop, const std::map<unsigned, NodeId>& shown) : shown_(shown), loop_(loop) {
    for (const auto& [address, id] : shown) {
      if (const auto target = loop.instruction(id).target()) names_[landing(id, *target)];
    }
    unsigned count = 0;
    for (auto& [address, name] : names_) name = address == end ? ".end" : std::format(".L{}", ++count);
  }

  [[nodiscard]] std::string at(unsigned address) const { return names_.contains(address) ? names_.at(address) : ""; }

  [[nodiscard]] std::string text_of(NodeId id) const {
    const Instruction& instruction = loop_.instruction(id);
    const auto target = instruction.target();
    return target ? instruction.text.substr(0, instruction.text.rfind("0x")) + at(landing(id, *target))
                  : instruction.text;
  }

 private:
  static constexpr unsigned end = ~0U;

  [[nodiscard]] unsigned landing(NodeId from, unsigned target) const {
    const auto next = shown_.lower_bound(target);
    const bool stays =
        next != shown_.end() && (loop_.instruction(from).opcode == "CALL" ||
                                 loop_.graph[next->second].in_subroutine() == loop_.graph[from].in_subroutine());
    return stays ? next->first : end;
  }

  const std::map<unsigned, NodeId>& shown_;
  const TimedLoop& loop_;
  std::map<unsigned, std::string> names_;
};

}  // namespace

std::vector<NodeId> hoisted_nodes(const Yardstick& yardstick) {
  const TimedLoop& loop = yardstick.loop;
  std::vector<NodeId> pending;
  for (const NodeId id : loop.trip) {
    const bool stores_result = loop.steps[id].slot && loop.instruction(id).opcode == "STG";
    if (stores_result || loop.is(id, Role::work)) pending.push_back(id);
  }
  NodeSet seen(loop.graph.size());
  std::vector<NodeId> hoisted;
  while (!pending.empty()) {
    const NodeId reader = pending.back();
    pending.pop_back();
    for (const auto& [id, use] : loop.graph[reader].sources) {
      const bool is_address = loop.steps[reader].slot && use.operand == loop.instruction(reader).address_operand();
      if (seen[id] || is_address || use.id >= local_memory || loop.is(id, Role::slot) || loop.is(id, Role::counter))
        continue;
      seen[id] = true;
      pending.push_back(id);
      if (loop.is(id, Role::steady) && (yardstick.straight || !loop.in_trip(id))) hoisted.push_back(id);
    }
  }
  std::ranges::sort(hoisted);
  return hoisted;
}

Json evaluation_listing(const Yardstick& yardstick, const SourceLines& source_lines) {
  const TimedLoop& loop = yardstick.loop;
  const std::map<unsigned, NodeId> shown = shown_nodes(yardstick);
  const Labels labels(loop, shown);
  const NodeSet critical = critical_path(loop);
  std::string text;
  Json listing = Json::array();
  std::map<std::string, unsigned> opcodes;
  unsigned instructions = 0;
  for (const auto& [address, id] : shown) {
    Json& row = listing.emplace_back(annotated(loop.instruction(id), labels.text_of(id)));
    row["critical"] = static_cast<bool>(critical[id]);
    row["subroutine"] = loop.graph[id].in_subroutine();
    const auto source = source_lines.find(address);
    row["source"] =
        source == source_lines.end() ? Json() : Json{{"field", source->second.field}, {"line", source->second.line}};
    if (const std::string label = labels.at(address); !label.empty()) {
      row["label"] = label;
      text += label + ":\n";
    }
    text += labels.text_of(id) + "\n";
    if (loop.graph[id].in_subroutine()) continue;
    ++instructions;
    ++opcodes[loop.instruction(id).opcode];
  }
  std::string hoisted;
  for (const NodeId id : hoisted_nodes(yardstick)) hoisted += loop.instruction(id).text + "\n";
  for (std::string* lines : {&text, &hoisted}) lines->erase(lines->find_last_not_of('\n') + 1);
  return {{"text", text},
          {"instructions", instructions},
          {"subroutine_instructions", shown.size() - instructions},
          {"opcodes", opcodes},
          {"registers", yardstick.registers},
          {"hoisted", hoisted},
          {"listing", std::move(listing)}};
}

std::string kernel_listing(const KernelCode& code) {
  const auto is_padding = [](const Instruction& instruction) { return instruction.opcode == "NOP"; };
  const auto last = std::ranges::find_last_if_not(code.instructions, is_padding).begin();
  std::string text;
  for (auto at = code.instructions.begin(); at != code.instructions.end() && at <= last; ++at) {
    std::format_to(std::back_inserter(text), "/*{:04x}*/ {}\n", at->address, at->text);
  }
  return text;
}

}  // namespace opclock
