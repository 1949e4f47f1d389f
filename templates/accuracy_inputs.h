// The inputs of an accuracy check, each made from its index. Compiled by both the host and NVRTC. There is no
// floating-point arithmetic here, so that no compiler flag can give the expression and the reference different inputs.
#ifndef OPCLOCK_ACCURACY_INPUTS_H
#define OPCLOCK_ACCURACY_INPUTS_H

#include "accuracy_numbers.h"

#ifdef __CUDACC__
#define OPCLOCK_CALLED __noinline__
#else
#define OPCLOCK_CALLED
#endif

namespace opclock::accuracy {

/// A sampled check begins with every combination of the special values of its first four parts.
constexpr unsigned special_bits = 5;
constexpr unsigned combined_parts = 4;
constexpr unsigned special_inputs = 1U << special_bits * combined_parts;
constexpr unsigned sampled_inputs = (1U << 28) + special_inputs;

/// A key is a number's place among all of its format, from the least up. NaNs lie beyond both infinities.
inline Bits key_of(Bits bits, Format format) {
  if (format.is_floating() && (bits & format.sign_bit()) != 0) return bits ^ format.mask();
  return format.is_floating() || format.kind == Kind::signed_integer ? bits ^ format.sign_bit() : bits;
}

inline Bits bits_at(Bits key, Format format) {
  if (format.is_floating() && (key & format.sign_bit()) == 0) return key ^ format.mask();
  return format.is_floating() || format.kind == Kind::signed_integer ? key ^ format.sign_bit() : key;
}

/// The keys that a part takes, both ends included.
struct Range {
  Bits first = 0;
  Bits last = 0;
  /// An ordinary value. Counting starts here, so that the first difference is one that is easy to read.
  Bits origin = 0;
};

/// Takes a part's digit off an exhaustive check's index. Keys go up from the origin, and then down from it.
inline Bits counted_key(const Range& range, unsigned& rest) {
  const auto span = static_cast<unsigned>(range.last - range.first);
  unsigned digit = rest;
  rest = digit <= span ? 0 : digit / (span + 1);
  digit -= rest * (span + 1);
  return digit <= static_cast<unsigned>(range.last - range.origin) ? range.origin + digit : range.last - digit;
}

/// The finaliser of SplitMix64.
inline Bits mixed(Bits bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebULL;
  return bits ^ bits >> 31;
}

/// One of 15 magnitudes at which code tends to go wrong.
inline Bits special_magnitude(Format format, unsigned which) {
  const bool floating = format.is_floating();
  const Bits one = format.one();
  const Bits binade = 1ULL << format.fraction;
  const Bits middle = 1ULL << format.width / 2;
  switch (which) {
    case 0:
      return one;
    case 1:
      return floating ? one + binade : 2;
    case 2:
      return floating ? one + binade + binade / 2 : 3;
    case 3:
      return 0;
    case 4:
      return floating ? one - binade : 7;
    case 5:
      return floating ? one + 1 : format.width;
    case 6:
      return floating ? one - 1 : format.width - 1;
    case 7:
      return floating ? 1 : middle - 1;
    case 8:
      return floating ? binade - 1 : middle;
    case 9:
      return floating ? binade : middle / 2;
    case 10:
      return floating ? one + format.fraction * binade : middle / 2 - 1;
    case 11:
      return floating ? format.infinity() - binade : format.sign_bit() / 2;
    case 12:
      return floating ? format.infinity() - 1 : format.sign_bit() - 1;
    case 13:
      return floating ? format.infinity() : format.sign_bit();
    default:
      return floating ? format.infinity() + binade / 2 : (1ULL << 24) + 1;
  }
}

inline Bits signed_key(Bits magnitude, bool negative, Format format) {
  const Bits negated = format.is_floating() ? magnitude | format.sign_bit() : 0 - magnitude;
  return key_of((negative ? negated : magnitude) & format.mask(), format);
}

/// A magnitude of the kind that random bits seldom give: an integer of any length, or a floating-point number near 1
/// or near the largest in the range.
inline Bits likely_magnitude(const Range& range, Format format, bool near_one, Bits random, unsigned length) {
  if (!format.is_floating()) return (random & format.mask()) >> length % format.width;
  const Bits binade = 1ULL << format.fraction;
  if (near_one) return format.one() - 8 * binade + (random & (16 * binade - 1));
  const Bits low = bits_at(range.first, format) & (format.sign_bit() - 1);
  const Bits high = bits_at(range.last, format) & (format.sign_bit() - 1);
  return (low > high ? low : high) - (random & (4 * binade - 1));
}

/// The key of the part at `position` among those that vary, in a sampled check.
OPCLOCK_CALLED inline Bits sampled_key(Range range, Format format, unsigned index, unsigned position) {
  const Bits seed = (static_cast<Bits>(index) << 8) * 0x9e3779b97f4a7c15ULL;
  const Bits random = mixed(seed + (position + 1) * 0x9e3779b97f4a7c15ULL);
  const auto choices = static_cast<unsigned>(mixed(random));
  // Most inputs draw all of their parts in the same way, so that these are of like size.
  const auto shared = static_cast<unsigned>(mixed(seed));
  const unsigned way = (shared >> 2 & 3) == 0 ? choices & 3 : shared & 3;

  Bits key = 0;
  if (index < special_inputs || (choices >> 2 & 31) == 0) {
    const bool combined = index < special_inputs && position < combined_parts;
    const unsigned which = (combined ? index >> special_bits * position : choices >> 8) & 31;
    if (which >= 30) return which == 30 ? range.first : range.last;
    key = signed_key(special_magnitude(format, which / 2), which % 2 != 0, format);
  } else if (way >= 2) {
    const bool negative = (choices >> 7 & 1) != 0 && format.kind != Kind::unsigned_integer;
    key = signed_key(likely_magnitude(range, format, way == 2, random, choices >> 16), negative, format);
  } else {
    key = random & format.mask();
  }
  // Only a range of all 2^64 keys has no count, and no key lies outside that.
  return key >= range.first && key <= range.last ? key : range.first + mixed(~random) % (range.last - range.first + 1);
}

}  // namespace opclock::accuracy

#endif
