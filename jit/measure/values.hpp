#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jit/ptx/module.hpp"
#include "templates/accuracy_numbers.h"

namespace opclock {

/// A word's bits, as its slot holds them.
struct TypedBits {
  protocol::WordType type = protocol::WordType::bits32;
  std::uint64_t bits = 0;

  bool operator==(const TypedBits&) const = default;
};
using Value = std::vector<TypedBits>;

/// From a thread's slots after the reference kernel: what an operand started from, and what the evaluation left in
/// it, or returned.
Value operand_value(const PtxModule& module, std::span<const std::uint64_t> row, unsigned operand);
Value output_value(const PtxModule& module, std::span<const std::uint64_t> row, unsigned operand);

/// A part of a value, as an accuracy check describes it.
TypedBits part_of(std::uint64_t bits, accuracy::Format format);

/// As a user would write it: "1.5", or "{1, 2}" if it has several parts. Empty if it has none.
std::string value_text(const Value& value);

bool is_floating(protocol::WordType type);

/// The classes of value that stand in for an operand's own when a run looks for value-dependent cost.
inline constexpr std::array<std::string_view, 8> value_classes{"zero", "denormal", "huge",   "infinite",
                                                               "nan",  "negative", "narrow", "wide"};

/// The value with each number replaced by a member of the class. Nothing if it has no number of such a class.
std::optional<Value> in_class(Value value, std::string_view value_class);

}  // namespace opclock
