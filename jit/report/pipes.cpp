#include "jit/report/pipes.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <map>

#include "jit/report/rounding.hpp"

namespace opclock {
namespace {

/// The measured rate must be within these shares of the limit.
constexpr double least_share = 0.9;
constexpr double greatest_share = 1.02;

struct Pipe {
  std::string_view name;
  std::string_view words;
  /// Results for each cycle of an SM; 0 if unknown.
  double rate = 0;
};

/// The rates are those of the table of arithmetic throughput in NVIDIA's CUDA programming guide.
std::vector<Pipe> pipes_for(std::string_view arch) {
  int number = 0;
  std::from_chars(arch.begin() + std::min<std::size_t>(3, arch.size()), arch.end(), number);
  if (number < 75 || number > 121) return {};
  const bool data_centre = number == 80 || number == 90 || number == 100;
  return {{"fma", "the float multiply-add pipe", number <= 80 ? 64.0 : 128.0},
          {"imad", "the integer multiply pipe", 64},
          {"alu", "the integer and logic pipe", 64},
          {"xu", "the special-function pipe", 16},
          {"fp64", "the double-precision pipe",
           !data_centre   ? 2.0
           : number == 80 ? 32.0
                          : 64.0},
          {"lsu", "the load, store and shuffle pipe", 32},
          {"issue", "the rate at which an SM issues instructions", 128}};
}

}  // namespace

std::string_view pipe_of(const Instruction& instruction) {
  if (instruction.has("MMA")) return "tensor";
  return instruction.info.pipe;
}

std::optional<result::Bound> throughput_bound(const Candidate& candidate, std::string_view arch,
                                              double per_cycle_per_sm) {
  const TimedLoop& loop = candidate.loops.back();
  const unsigned copies = candidate.copies();
  std::map<std::string_view, double> turns;
  for (const NodeId id : loop.trip) {
    if (!loop.facts[id].controllers.empty() || loop.node(id).in_subroutine()) return std::nullopt;
    if (!loop.is(id, Role::work)) continue;
    const Instruction& instruction = loop.instruction(id);
    const std::string_view pipe = pipe_of(instruction);
    const double passes = instruction.info.op_class == OpClass::wide_multiply ? 2 : 1;
    turns[pipe] += passes / copies;
    // Integer multiplies run on one half of the float pipe.
    if (pipe == "imad") turns["fma"] += passes / copies;
    turns["issue"] += 1.0 / copies;
  }
  const Pipe* tightest = nullptr;
  double limit = 0;
  const std::vector<Pipe> pipes = pipes_for(arch);
  for (const Pipe& pipe : pipes) {
    if (turns[pipe.name] == 0) continue;
    // A pipe is named before the issue rate where they give all but the same limit.
    if (tightest == nullptr || pipe.rate / turns[pipe.name] < 0.98 * limit)
      tightest = &pipe, limit = pipe.rate / turns[pipe.name];
  }
  if (tightest == nullptr || per_cycle_per_sm < least_share * limit || per_cycle_per_sm > greatest_share * limit)
    return std::nullopt;
  return result::Bound{std::string(tightest->name), significant(limit, 4),
                       std::format("Bound by {}: an evaluation takes {} of its {} turns in each cycle.",
                                   tightest->words, significant(turns[tightest->name], 3), tightest->rate)};
}

}  // namespace opclock
