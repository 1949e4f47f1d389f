#include "jit/measure/values.hpp"

#include <bit>
#include <format>
#include <utility>

#include "jit/ptx/layout.hpp"

namespace opclock {
namespace {

using accuracy::Format;
using accuracy::Kind;
using protocol::WordType;
__extension__ using Wide = unsigned __int128;
__extension__ using SignedWide = __int128;

/// The format of each of a word's parts. Only packed halves have two.
Format format_of(WordType type) {
  constexpr Kind is_signed = Kind::signed_integer;
  constexpr Kind is_unsigned = Kind::unsigned_integer;
  static constexpr std::array<Format, static_cast<std::size_t>(WordType::count)> formats{
      {{Kind::boolean, 32},     {is_signed, 8},         {is_unsigned, 8},       {is_signed, 16},
       {is_unsigned, 16},       {is_signed, 32},        {is_unsigned, 32},      {is_signed, 64},
       {is_unsigned, 64},       {is_signed, 64},        {is_unsigned, 64},      accuracy::float_format,
       accuracy::double_format, accuracy::half_format,  accuracy::bf16_format,  accuracy::half_format,
       accuracy::bf16_format,   {Kind::floating, 8, 3}, {Kind::floating, 8, 2}, {Kind::pointer, 64},
       {Kind::raw, 8},          {Kind::raw, 16},        {Kind::raw, 32}}};
  return formats.at(static_cast<std::size_t>(type));
}

bool is_packed(WordType type) { return type == WordType::f16x2 || type == WordType::bf16x2; }
bool is_wide(WordType type) { return type == WordType::s128 || type == WordType::u128; }

/// Without what the rest of its register happened to hold.
TypedBits typed(WordType type, std::uint64_t slot) {
  const Format format = format_of(type);
  const std::uint64_t bits = slot & (is_packed(type) ? 0xffffffff : format.mask());
  return {type, type == WordType::boolean && bits != 0 ? 0x3210 : accuracy::extended(bits, format)};
}

std::string part_text(WordType type, std::uint64_t bits) {
  const Format format = format_of(type);
  switch (format.kind) {
    case Kind::boolean:
      return bits != 0 ? "true" : "false";
    case Kind::signed_integer:
      return std::format("{}", static_cast<std::int64_t>(bits));
    case Kind::unsigned_integer:
      return std::format("{}", bits);
    case Kind::floating:
      // E4M3 has no infinity, and one more exponent in its place.
      if (type == WordType::e4m3 && (bits & 0x78) == 0x78 && (bits & 7) != 7)
        return std::format("{}", 2 * accuracy::value_of(bits - 8, format));
      return format.width == 64 ? std::format("{}", std::bit_cast<double>(bits))
                                : std::format("{}", static_cast<float>(accuracy::value_of(bits, format)));
    default:
      return std::format("{:#0{}x}", bits, 2 + format.width / 4);
  }
}

std::optional<std::uint64_t> floating_member(std::uint64_t bits, Format format, std::string_view name) {
  const auto number = [&](double wide, float single, std::uint64_t narrow) {
    return format.width == 64   ? std::bit_cast<std::uint64_t>(wide)
           : format.width == 32 ? std::bit_cast<std::uint32_t>(single)
                                : narrow;
  };
  if (name == "zero") return 0;
  if (name == "denormal") return number(1e-310, 1e-40F, 3);
  if (name == "huge") return number(1e300, 1e22F, format.infinity() - 3);
  if (name == "infinite") return format.infinity();
  if (name == "nan") return format.sign_bit() - 1;
  if (name == "negative")
    return (bits << 1 & format.mask()) == 0 ? format.one() | format.sign_bit() : bits | format.sign_bit();
  return std::nullopt;
}

/// `is_low` says that it is the lower half of a 128-bit integer, and `is_high` the upper.
std::optional<std::uint64_t> integer_member(std::uint64_t bits, Format format, std::string_view name, bool is_low,
                                            bool is_high) {
  const std::uint64_t top = format.sign_bit() >> 1;
  if (name == "zero") return 0;
  if (name == "narrow") return is_high ? 0 : (bits & 31) | 67;
  if (name == "wide") return is_low ? bits : (bits & (top - 1)) | top | 5;
  if (name != "negative" || format.kind != Kind::signed_integer) return std::nullopt;
  if (is_low || is_high) return is_low ? bits : bits | format.sign_bit();
  return static_cast<std::int64_t>(bits) > 0 ? 0 - bits : bits - (bits == 0 ? 1 : 0);
}

}  // namespace

bool is_floating(WordType type) { return format_of(type).is_floating(); }

TypedBits part_of(std::uint64_t bits, Format format) {
  for (auto type = WordType::boolean; type != WordType::count;
       type = static_cast<WordType>(std::to_underlying(type) + 1)) {
    const Format known = format_of(type);
    const bool is_as_wide = known.width == format.width || known.kind == Kind::boolean;
    if (known.kind == format.kind && is_as_wide && known.fraction == format.fraction) return typed(type, bits);
  }
  // Raw bits of this width are shown as a pointer is.
  return typed(WordType::pointer, bits);
}

Value operand_value(const PtxModule& module, std::span<const std::uint64_t> row, unsigned operand) {
  Value value;
  for (const unsigned word : module.words_of(operand))
    value.push_back(typed(module.words[word].type, row[word_slot(word)]));
  return value;
}

Value output_value(const PtxModule& module, std::span<const std::uint64_t> row, unsigned operand) {
  Value value;
  for (const Output& output : module.outputs_of(operand))
    value.push_back(
        typed(output.type, row[output.is_word ? word_slot(output.index) : result_slot(module, output.index)]));
  return value;
}

std::string value_text(const Value& value) {
  std::vector<std::string> parts;
  for (std::size_t at = 0; at < value.size(); ++at) {
    const auto [type, bits] = value[at];
    if (is_wide(type) && at + 1 < value.size()) {
      const Wide whole = Wide{value[++at].bits} << 64 | bits;
      parts.push_back(type == WordType::s128 ? std::format("{}", static_cast<SignedWide>(whole))
                                             : std::format("{}", whole));
    } else if (is_packed(type)) {
      parts.insert(parts.end(), {part_text(type, bits & 0xffff), part_text(type, bits >> 16)});
    } else {
      parts.push_back(part_text(type, bits));
    }
  }
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : ", ") + part;
  return parts.size() > 1 ? "{" + text + "}" : text;
}

std::optional<Value> in_class(Value value, std::string_view value_class) {
  bool has_member = false;
  bool is_high = false;
  for (auto& [type, bits] : value) {
    const Format format = format_of(type);
    const bool is_low = is_wide(type) && !is_high;
    std::optional<std::uint64_t> member;
    if (format.is_floating()) member = floating_member(bits & format.mask(), format, value_class);
    if (format.kind == Kind::signed_integer || format.kind == Kind::unsigned_integer)
      member = integer_member(bits, format, value_class, is_low, is_high);
    is_high = is_low;
    if (!member) continue;
    has_member = true;
    bits = typed(type, is_packed(type) ? *member * 0x10001 : *member).bits;
  }
  return has_member ? std::optional(std::move(value)) : std::nullopt;
}

}  // namespace opclock
