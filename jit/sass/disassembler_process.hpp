#pragma once

#include <string_view>

#include "jit/process/channel.hpp"

namespace opclock {

inline constexpr std::string_view disassembler_role = "nvdisasm";

/// The child's side: confines itself and becomes nvdisasm, reading descriptor 0. Its first message holds nvdisasm's
/// path, the architecture ("SM90"), "confined" or "", and either the bytes of the preloaded library that makes it a
/// fork server, or "" to have it print one listing on the channel.
void play_disassembler(const Channel& daemon);

}  // namespace opclock
