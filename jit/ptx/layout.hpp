#pragma once

#include <cstddef>
#include <string_view>

#include "jit/ptx/module.hpp"

namespace opclock {

// What a kernel's writer, the proof and the launch agree on.

inline constexpr std::string_view kernel_name = "opclock_kernel";

/// The masks of the PMTRIG instructions that mark places in the code. They do nothing unless a profiler counts them,
/// and ptxas schedules nothing across one. A second loop's marks are the next number.
enum class Fence : unsigned {
  loop_start = 0xf100,
  loop_end = 0xf200,
  work_start = 0xf300,
  work_end = 0xf400,
  order = 0xf500
};

inline constexpr unsigned keep_slot = 0;
inline unsigned word_slot(unsigned word) { return 1 + word; }
inline unsigned result_slot(const PtxModule& module, unsigned result) {
  return word_slot(static_cast<unsigned>(module.words.size())) + result;
}

/// From the start of the buffer, for the first thread.
inline std::size_t slot_offset(unsigned slot) {
  return sizeof(protocol::Buffer) + std::size_t{slot} * protocol::slot_bytes;
}

/// One thread's slots.
inline std::size_t row_bytes(const PtxModule& module) {
  return (result_slot(module, 0) + module.results.size()) * protocol::slot_bytes;
}

}  // namespace opclock
