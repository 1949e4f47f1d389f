#pragma once

#include <string_view>

#include "jit/gpu/gpu_job.hpp"
#include "jit/process/channel.hpp"

namespace opclock {

inline constexpr std::string_view gpu_worker_role = "gpu";

/// The child's side, which knows nothing of expressions. The conversation, with the daemon's part first:
///   {"confined" or ""}  ->  {"ready", a packed GpuInfo for each GPU}
///   {uuid}              ->  {"ready"}, once it has a context
///   a job, repeatedly   ->  {"loaded"}, then {"read", bytes} for each launch
/// In place of any answer to a job it may send {"error", code, message}, after which it is of no further use.
void run_gpu_worker(const Channel& daemon);

Message to_message(const GpuJob& job);
GpuInfo gpu_info_from(std::string_view packed);

}  // namespace opclock
