// A listing through the parser and the proof. The input has an instruction on each line, without its address.

#include <cstdint>
#include <format>
#include <memory>
#include <sstream>
#include <string>

#include "jit/proof/proof.hpp"
#include "jit/proof/stall_counts.hpp"
#include "jit/proof/value_dependence.hpp"

using namespace opclock;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::istringstream input(std::string(data, data + size));
  std::string listing;
  std::string code;
  for (std::string line; std::getline(input, line);) {
    listing += std::format("        /*{:04x}*/    {}\n", code.size(), line);
    code.append(instruction_bytes, static_cast<char>(line.size() * 37));
  }
  static_cast<void>(parse_listing(input.str(), code));
  auto instructions = parse_listing(listing, code);
  if (!instructions) return 0;

  const auto kernel = std::make_shared<const KernelCode>(std::move(*instructions), 0x210);
  auto once = find_timed_loop(kernel, {});
  if (!once) return 0;
  value_dependence(*once);
  static_trip_cycles(*once);
  const Yardstick yardstick = make_yardstick(std::move(*once));
  for (const Shape shape : {Shape::direct, Shape::pinned, Shape::independent}) {
    const KernelPlan plan{
        .shape = shape, .operand_words = yardstick.used_words, .result_words = yardstick.computed_words};
    if (const auto timed = find_timed_loop(kernel, loop_options(yardstick, plan))) {
      find_flaw(yardstick, plan, shape == Shape::independent ? Figure::throughput : Figure::latency, *timed);
    }
  }
  return 0;
}
