#pragma once

#include <string_view>

#include "jit/process/channel.hpp"

namespace opclock {

inline constexpr std::string_view tool_role = "tool";

/// The child's side of a HeldTool: confines itself and becomes the tool. Its first message holds the packed command,
/// "confined" or "", the limits in MB and in seconds of processor time, and then, for a fork server, the bytes of the
/// library to preload and the opening to hold at. Otherwise the tool runs once, and prints on the channel.
void run_tool_process(const Channel& daemon);

}  // namespace opclock
