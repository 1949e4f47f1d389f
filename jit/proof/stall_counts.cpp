#include "jit/proof/stall_counts.hpp"

#include <algorithm>
#include <ranges>
#include <span>

namespace opclock {
namespace {

/// No result of the integer and float pipes takes longer than this to reach a link.
constexpr unsigned longest_short_latency = 6;
/// Links issue every other cycle. A longer stall before one means that it waited for something.
constexpr unsigned link_issue_cycles = 2;

unsigned stall_of(const TimedLoop& loop, NodeId id) { return std::max(1U, loop.instruction(id).scheduling.stall); }

unsigned sum_of_stalls(const TimedLoop& loop, std::span<const NodeId> nodes) {
  return std::ranges::fold_left(nodes, 0U, [&](unsigned sum, NodeId id) { return sum + stall_of(loop, id); });
}

bool is_evaluation(const TimedLoop& loop, NodeId id) {
  const bool is_padding = loop.instruction(id).opcode == "NOP";
  return loop.is(id, Role::work) || (loop.is(id, Role::control) && !is_padding) || !loop.steps[id].controllers.empty();
}

bool has_short_latency(const Instruction& instruction) {
  const OpClass op_class = instruction.info.op_class;
  return !instruction.scheduling.write_barrier && (op_class == OpClass::simple || op_class == OpClass::float32);
}

/// `tail` is the last instruction of an evaluation and all that follows it, up to and with the fence.
unsigned cycles_after_result(const TimedLoop& loop, std::span<const NodeId> tail) {
  const NodeId last = tail.front();
  std::size_t ready = 0;
  bool last_is_read = false;
  bool waits_for_last = false;
  for (std::size_t at = 1; at < tail.size(); ++at) {
    const NodeId id = tail[at];
    const std::vector<NodeId> inputs = loop.inputs(id);
    const auto is_result = [&](NodeId input) { return is_evaluation(loop, input); };
    if (!std::ranges::any_of(inputs, is_result)) continue;
    const bool first_to_read_last = std::ranges::contains(inputs, last) && !std::exchange(last_is_read, true);
    const bool waits_for_scoreboard = loop.instruction(id).scheduling.wait_mask != 0;
    const bool reads_link =
        std::ranges::any_of(inputs, [&](NodeId input) { return input > last && !loop.is(input, Role::counter); });
    const bool was_stalled = !reads_link && stall_of(loop, tail[at - 1]) > link_issue_cycles;
    if (ready == 0 || first_to_read_last || waits_for_scoreboard || was_stalled) {
      ready = at;
      waits_for_last = first_to_read_last && !waits_for_scoreboard;
    }
  }
  ready = std::max<std::size_t>(ready, 1);
  unsigned cycles = sum_of_stalls(loop, tail.subspan(ready));
  // Links for other words may have held up the one for the last.
  if (waits_for_last && has_short_latency(loop.instruction(last))) {
    cycles += std::max(sum_of_stalls(loop, tail.first(ready)), longest_short_latency) - longest_short_latency;
  }
  return cycles;
}

}  // namespace

std::optional<unsigned> static_trip_cycles(const TimedLoop& loop) {
  for (const NodeId id : loop.trip) {
    if (loop.is(id, Role::counter)) continue;
    const Instruction& instruction = loop.instruction(id);
    const OpClass op_class = instruction.info.op_class;
    const bool queues = op_class == OpClass::store || op_class == OpClass::atomic || op_class == OpClass::ordering;
    // The hardware holds a wide multiply for longer than its stall count says.
    if (instruction.scheduling.write_barrier || queues || op_class == OpClass::wide_multiply ||
        (op_class == OpClass::control && instruction.opcode != "NOP" && instruction.opcode != "PMTRIG")) {
      return std::nullopt;
    }
  }
  return sum_of_stalls(loop, loop.trip);
}

double harness_share(const TimedLoop& loop) {
  double all = 0;
  double harness = 0;
  for (const NodeId id : loop.trip) {
    if (!loop.steps[id].controllers.empty()) continue;
    const double slots = loop.graph[id].next.size() > 1 ? 3 : 1;
    all += slots;
    if (loop.is(id, Role::counter) || loop.is(id, Role::adapter) || loop.is(id, Role::move)) harness += slots;
  }
  return harness / all;
}

double link_cycles(const TimedLoop& loop) {
  const std::span<const NodeId> trip = loop.trip;
  unsigned total = 0;
  unsigned count = 0;
  // The links before the first fence follow the loop's own branch, and cancel between the two lengths of loop.
  for (const NodeId fence : loop.with_role(Role::fence) | std::views::drop(1)) {
    const auto end = static_cast<std::size_t>(std::ranges::lower_bound(trip, fence) - trip.begin());
    std::size_t start = end;
    while (start > 0 && !is_evaluation(loop, trip[start])) --start;
    total += cycles_after_result(loop, trip.subspan(start, end + 1 - start));
    // The compiler may leave the widening of an operand until after the fence.
    const auto is_widening = [&](NodeId id) {
      return loop.is(id, Role::adapter) || loop.is(id, Role::counter) || loop.is(id, Role::move);
    };
    const auto leading = trip.subspan(end + 1);
    const auto widening =
        leading.first(static_cast<std::size_t>(std::ranges::find_if_not(leading, is_widening) - leading.begin()));
    if (std::ranges::any_of(widening, [&](NodeId id) { return loop.is(id, Role::adapter); }))
      total += sum_of_stalls(loop, widening);
    ++count;
  }
  return count == 0 ? 0 : static_cast<double>(total) / count;
}

}  // namespace opclock
