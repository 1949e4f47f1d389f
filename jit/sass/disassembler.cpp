#include "jit/sass/disassembler.hpp"

#include <format>

#include "jit/sass/instruction.hpp"

namespace opclock {
namespace {

constexpr std::size_t max_instructions = 1 << 18;

/// "sm_90a" is "SM90a". Code for a family ("sm_100f") is read as that of its first member.
std::string binary_name(std::string_view arch) {
  if (arch.starts_with("sm_")) arch.remove_prefix(3);
  if (arch.ends_with('f')) return std::format("SM{}a", arch.substr(0, arch.size() - 1));
  return std::format("SM{}", arch);
}

std::unexpected<Error> failure(std::string_view reason) {
  return std::unexpected(Error{"disassemble_failed", std::format("nvdisasm could not read the code: {}", reason)});
}

std::size_t instructions_in(std::string_view listing) {
  std::size_t listed = 0;
  for (std::size_t start = 0, end = 0; (end = listing.find('\n', start)) != std::string::npos; start = end + 1) {
    if (listing.substr(listing.find_first_not_of(" \t", start)).starts_with("/*")) ++listed;
  }
  return listed;
}

}  // namespace

// It opens its input once before it loads its tables, and once after.
Disassembler::Disassembler(const EngineSettings& settings, std::string nvdisasm)
    : nvdisasm_(std::move(nvdisasm)),
      tool_(settings, {FastPath::held_nvdisasm, 2, std::string(instruction_bytes, '\0')}) {}

Message Disassembler::command_for(std::string_view arch) const {
  return {nvdisasm_, "--binary", binary_name(arch), "--print-raw", "--no-dataflow", tool_input};
}

std::expected<std::string, Error> Disassembler::disassemble(std::string_view arch, std::string_view bytes,
                                                            const JobControl& control) {
  if (control.stop.stop_requested()) return std::unexpected(cancelled());
  if (bytes.empty()) return "";
  if (bytes.size() % instruction_bytes != 0) return failure("it ends within an instruction");
  const std::size_t instructions = bytes.size() / instruction_bytes;
  if (instructions > max_instructions)
    return failure(std::format("it has more than {} instructions", max_instructions));
  std::string key = std::format("{}:{}", arch, bytes);
  if (auto hit = cache_.find(key)) return std::move(*hit);

  // Only a listing with a line for each instruction counts, whatever the process did. One of a single instruction
  // could be that of the stand-in.
  const auto is_whole = [&](const ToolRun& run) { return instructions_in(run.printed.value_or("")) == instructions; };
  ToolRun run = tool_.run(command_for(arch), bytes, control,
                          [&](const ToolRun& forked) { return instructions > 1 && is_whole(forked); });
  bury(std::move(run.child));
  if (control.stop.stop_requested()) return std::unexpected(cancelled());
  if (!run.printed) return failure("it took too long");
  if (!is_whole(run)) {
    const std::size_t complaint = run.printed->find("nvdisasm");
    return failure(complaint == std::string::npos ? "its listing is incomplete" : run.printed->substr(complaint, 300));
  }
  const std::size_t cost = key.size() + run.printed->size();
  cache_.put(std::move(key), *run.printed, cost);
  return std::move(*run.printed);
}

}  // namespace opclock
