#include "jit/sass/disassembler_process.hpp"

#include <array>
#include <string>

#include "jit/process/fork_loop.hpp"
#include "jit/process/sandbox.hpp"

namespace opclock {

void play_disassembler(const Channel& daemon) {
  constexpr std::size_t memory_bytes = std::size_t{1} << 30;
  const Message order = daemon.receive().value();
  const std::string& nvdisasm = order.at(0);
  std::string preload = "LD_PRELOAD=";
  if (order.at(3).empty()) {
    dup2(channel_descriptor, STDOUT_FILENO);
    dup2(channel_descriptor, STDERR_FILENO);
  } else {
    // A duplicate stays open across exec.
    preload += descriptor_path(checked(dup(memory_file(order.at(3)).get()), "passing a library to nvdisasm"));
  }
  const std::string input = descriptor_path(STDIN_FILENO);
  const std::array<const char*, 7> arguments{
      "nvdisasm", "--binary", order.at(1).c_str(), "--print-raw", "--no-dataflow", input.c_str(), nullptr};
  const std::array<const char*, 2> environment{preload.c_str(), nullptr};

  Sandbox sandbox{.calls = SystemCalls::disassembler, .readable = loader_paths()};
  sandbox.readable.push_back(nvdisasm);
  limit_memory(memory_bytes);
  if (order.at(2) == "confined") confine(sandbox);
  daemon.send({"ready"});
  execve(nvdisasm.c_str(), const_cast<char* const*>(arguments.data()), const_cast<char* const*>(environment.data()));
  // The channel no longer carries messages, so the daemon learns of this from the lack of a listing.
  _exit(1);
}

}  // namespace opclock
