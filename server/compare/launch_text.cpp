#include "server/compare/launch_text.hpp"

#include <format>
#include <utility>

#include "server/compare/text.hpp"

namespace opclock {
namespace {

std::string rate_text(std::optional<double> per_second, std::string_view unit) {
  if (!per_second) return "";
  const bool tera = *per_second >= 1e12;
  return std::format("{} {}{}/s", figure(*per_second / (tera ? 1e12 : 1e9)), tera ? 'T' : 'G', unit);
}

}  // namespace

std::string launch_text(const Json& run) {
  const Json& launch = member(run, "launch");
  if (launch.is_null()) return "";
  std::string text = text_at(launch, "threads") + (member(launch, "threads") == 1 ? " thread" : " threads");
  if (number_at(launch, "cluster") > 1) text += ", cluster of " + text_at(launch, "cluster");
  if (number_at(launch, "shared_bytes") > 0)
    text += std::format(", {} bytes of dynamic shared memory", text_at(launch, "shared_bytes"));
  return text;
}

std::string range_text(const Json& latency) {
  const Json& range = member(latency, "range");
  if (range.is_null()) return "";
  return std::format("{} to {} cycles over {} placements", figure_at(range, "low_cycles"),
                     figure_at(range, "high_cycles"), text_at(range, "placements"));
}

std::string memory_text(const Json& run) {
  const Json& memory = member(run, "memory");
  if (memory.is_null()) return "";
  std::string text = std::format("served by {}\n", text_at(memory, "served_by"));
  for (const auto& [key, name] : {std::pair{"l1", "L1"}, {"l2", "L2"}, {"dram", "DRAM"}}) {
    const Json& level = member(memory, key);
    if (level.is_null()) continue;
    const std::string range = range_text(level);
    text += std::format("from {:<4} {:>6} cycles, {:>6} ns{}\n", name, figure_at(level, "cycles"),
                        figure_at(level, "ns"), range.empty() ? "" : "  (" + range + ")");
  }
  return text;
}

std::string flops_text(const Json& run) { return rate_text(number_at(run, "throughput.flops_per_second"), "FLOP"); }

std::string bandwidth_text(const Json& run) { return rate_text(number_at(run, "throughput.bytes_per_second"), "B"); }

}  // namespace opclock
