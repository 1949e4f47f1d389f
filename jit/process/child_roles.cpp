#include "jit/process/child_roles.hpp"

#include <sys/resource.h>

#include <array>
#include <exception>
#include <string>
#include <string_view>

#include "jit/compile/compiler_child.hpp"
#include "jit/gpu/worker_process.hpp"
#include "jit/process/child.hpp"
#include "jit/process/fork_loop.hpp"
#include "jit/sass/disassembler_process.hpp"

namespace opclock {
namespace {

struct Role {
  std::string_view name;
  void (*play)(const Channel& daemon);
};

constexpr std::array roles{Role{compiler_role, play_compiler}, Role{disassembler_role, play_disassembler},
                           Role{gpu_worker_role, play_gpu_worker}};

}  // namespace

std::optional<int> run_child_role(int argc, char** argv) {
  if (argc != 4 || argv[1] != child_flag) return std::nullopt;
  const Channel daemon{Descriptor(channel_descriptor)};
  try {
    die_with(std::stoi(argv[3]));
    prctl(PR_SET_NAME, (std::string("opclock-") + argv[2]).c_str());
    const rlimit no_core_dump{};
    setrlimit(RLIMIT_CORE, &no_core_dump);
    for (const Role& role : roles) {
      if (role.name != argv[2]) continue;
      role.play(daemon);
      return 0;
    }
  } catch (const std::exception& error) {
    daemon.send({"failed", error.what()});
  }
  return 1;
}

}  // namespace opclock
