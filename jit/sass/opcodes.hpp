#pragma once

#include <cstdint>
#include <string_view>

namespace opclock {

/// Kinds of operation that the compiler does not exchange for one another. It does spell one add as IADD3, IMAD.IADD
/// or VIADD, and one choice as SEL, FSEL or a predicated MOV, so all those are `simple`.
enum class OpClass : std::uint8_t {
  control,
  move,
  simple,
  wide_multiply,
  float32,
  half,
  float64,
  special,
  convert,
  warp,
  tensor,
  load,
  store,
  atomic,
  /// Barriers, fences, sleeps, clock reads and traps.
  ordering,
  other,
};
inline constexpr std::size_t op_class_count = static_cast<std::size_t>(OpClass::other) + 1;

inline bool is_arithmetic(OpClass op_class) { return op_class >= OpClass::simple && op_class <= OpClass::convert; }

std::string_view name_of(OpClass op_class);

struct OpcodeInfo {
  std::string_view name;
  OpClass op_class = OpClass::other;
  /// The unit that runs it on sm_80 and later; empty if unknown.
  std::string_view pipe;
  std::string_view meaning;
};

/// An unknown opcode is of class `other`, which the proof counts as work whose time may depend on its data.
OpcodeInfo opcode_info(std::string_view opcode);

}  // namespace opclock
