#include "jit/process/held_tool.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "jit/process/fork_loop.hpp"
#include "jit/process/tool_process.hpp"
#include "jit/support/embedded.hpp"

namespace opclock {

// A run has a reference and two or three timed kernels.
HeldTool::HeldTool(const EngineSettings& settings, Traits traits)
    : settings_(settings),
      traits_(std::move(traits)),
      spares_(std::min(4U, usable_cores(settings.cores) / 3), spare_patience_ms / 2) {}

void HeldTool::expect_soon(const Message& command) try {
  spares_.fill(server_for(command).get());
} catch (const std::runtime_error& error) {
  spdlog::debug("{} has no spares: {}", command.at(0), error.what());
}

Child HeldTool::start(const Message& command, const Descriptor& input, bool held) const {
  Child child = Child::spawn(tool_role, {}, input.get());
  child.limit_cores(settings_.cores);
  Message order{pack(command), settings_.confine ? "confined" : "", std::to_string(settings_.compile_memory_mb),
                std::to_string((settings_.compile_timeout_ms + 999) / 1000)};
  if (held) order.insert(order.end(), {std::string(embedded_file("fork_server.so")), std::to_string(traits_.held_at)});
  child.channel().send(order, after_ms(settings_.compile_timeout_ms));
  return child;
}

HeldTool::Server HeldTool::server_for(const Message& command, bool replace) {
  const std::string key = pack(command);
  const std::scoped_lock lock(mutex_);
  if (auto server = servers_.find(key); server && !replace) return *server;
  Server server =
      std::async(std::launch::deferred, [child = start(command, memory_file(traits_.stand_in), true)] mutable {
        await_ready(child.channel(), "toolkit's");
        return std::make_shared<ForkServer>(std::move(child));
      });
  servers_.put(key, server, 1);
  return server;
}

/// Nothing if the server has ended, or never started; the next call then finds a new one.
std::optional<Copy> HeldTool::fork(const Message& command, bool may_be_spare) {
  try {
    if (auto copy = spares_.take(server_for(command).get(), may_be_spare)) return copy;
  } catch (const std::runtime_error& error) {
    spdlog::warn("{} could not be kept ready: {}", command.at(0), error.what());
  }
  server_for(command, true);
  return std::nullopt;
}

ToolRun HeldTool::collect(Child child, Descriptor file, const JobControl& control) const {
  if (control.background) child.lower_priority();
  // The limit proper is on processor time; this one allows for waiting behind other processes.
  const Deadline deadline = after_ms(settings_.compile_timeout_ms * (control.background ? 30LL : 5LL));
  auto printed = [&] {
    const std::stop_callback cancel(control.stop, [&] { child.channel().hang_up(); });
    return child.channel().read_to_end(deadline);
  }();
  if (!printed || control.stop.stop_requested()) return {std::nullopt, std::move(file), std::move(child)};
  return {std::move(*printed), std::move(file), std::move(child)};
}

ToolRun HeldTool::run(const Message& command, std::string_view input, const JobControl& control,
                      const std::function<bool(ToolRun&)>& sound) {
  if (std::optional<Copy> copy = fork(command, !control.background)) {
    write_all(copy->input.get(), input);
    copy->child.channel().send({});
    ToolRun run = collect(std::move(copy->child), std::move(copy->input), control);
    if (!run.printed || sound(run)) return run;
  }
  count_fallback(traits_.fast_path);
  Descriptor file = memory_file(input);
  Child plain = start(command, file, false);
  await_ready(plain.channel(), "toolkit's");
  return collect(std::move(plain), std::move(file), control);
}

}  // namespace opclock
