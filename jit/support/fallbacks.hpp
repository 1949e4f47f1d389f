#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

namespace opclock {

/// The fast paths. Each has a slower way to the same answer.
enum class FastPath : std::uint8_t { held_headers, held_ptxas, held_nvdisasm, quick_dialect, first_kernels };
inline constexpr std::array<std::string_view, 5> fast_path_names{"held_headers", "held_ptxas", "held_nvdisasm",
                                                                 "quick_dialect", "first_kernels"};

/// How often this process has had to do without each.
inline std::array<std::atomic<std::uint64_t>, fast_path_names.size()> fallback_counts;

inline void count_fallback(FastPath path) { ++fallback_counts.at(static_cast<std::size_t>(path)); }

}  // namespace opclock
