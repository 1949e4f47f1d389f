// Numbers of any format as bits, and the error between two. Compiled by both the host and NVRTC.
#ifndef OPCLOCK_ACCURACY_NUMBERS_H
#define OPCLOCK_ACCURACY_NUMBERS_H

#ifndef __CUDACC__
#include <cmath>
#include <cstring>
#endif

namespace opclock::accuracy {

using Bits = unsigned long long;

enum class Kind : unsigned char { boolean, signed_integer, unsigned_integer, floating, pointer, raw };

/// The type of a part: one scalar of an operand or a result, of up to 64 bits.
struct Format {
  Kind kind = Kind::raw;
  unsigned char width = 0;
  /// The stored bits of a floating-point number's significand.
  unsigned char fraction = 0;

  [[nodiscard]] constexpr bool is_floating() const { return kind == Kind::floating; }
  [[nodiscard]] constexpr Bits sign_bit() const { return 1ULL << (width - 1); }
  [[nodiscard]] constexpr Bits mask() const { return sign_bit() | (sign_bit() - 1); }
  [[nodiscard]] constexpr int bias() const { return (1 << (width - fraction - 2)) - 1; }
  [[nodiscard]] constexpr Bits infinity() const { return (sign_bit() - 1) >> fraction << fraction; }
  [[nodiscard]] constexpr Bits one() const { return is_floating() ? static_cast<Bits>(bias()) << fraction : 1; }
};

constexpr Format half_format{Kind::floating, 16, 10};
constexpr Format bf16_format{Kind::floating, 16, 7};
constexpr Format float_format{Kind::floating, 32, 23};
constexpr Format double_format{Kind::floating, 64, 52};

template <class To, class From>
inline To reinterpreted(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// For exponents from -1022 to 1023. 1024 gives infinity.
inline double power_of_two(int exponent) { return reinterpreted<double>(static_cast<Bits>(exponent + 1023) << 52); }

inline bool has_sign(double value) { return reinterpreted<Bits>(value) >> 63 != 0; }

/// The upper half of a double. It orders positive numbers to 20 bits, and takes one register.
inline unsigned upper_half(double value) { return static_cast<unsigned>(reinterpreted<Bits>(value) >> 32); }

/// An integer's value in 64 bits.
inline Bits extended(Bits bits, Format format) {
  return format.kind == Kind::signed_integer ? (bits ^ format.sign_bit()) - format.sign_bit() : bits;
}

/// Exact, but for integers of more than 53 bits.
inline double value_of(Bits bits, Format format) {
  if (format.kind == Kind::signed_integer) return static_cast<double>(static_cast<long long>(extended(bits, format)));
  if (!format.is_floating()) return static_cast<double>(bits);
  if (format.width == 64) return reinterpreted<double>(bits);
  if (format.width == 32) return reinterpreted<float>(static_cast<unsigned>(bits));
  const Bits magnitude = bits & (format.sign_bit() - 1);
  const Bits moved = (bits & format.sign_bit()) << (64 - format.width) | magnitude << (52 - format.fraction);
  if (magnitude >= format.infinity()) return reinterpreted<double>(moved | 0x7ffULL << 52);
  return reinterpreted<double>(moved) * power_of_two(1023 - format.bias());
}

/// The exponent that a value has in a floating-point format. Denormals share that of the least normal number.
inline int exponent_in(Format format, double value) {
  const int exponent = static_cast<int>(upper_half(value) >> 20 & 0x7ff) - 1023;
  return exponent < 1 - format.bias() ? 1 - format.bias() : exponent > format.bias() ? format.bias() : exponent;
}

/// The nearest number of a floating-point format, with ties to even and overflow to infinity.
inline double rounded_to(Format format, double value) {
  if (format.width == 64) return value;
  // A double of this size has the format's last place as its own.
  const double shifter = power_of_two(exponent_in(format, value) + 52 - format.fraction);
  double magnitude = (fabs(value) + shifter) - shifter;
  if (magnitude >= power_of_two(format.bias() + 1)) magnitude = power_of_two(1024);
  return has_sign(value) ? -magnitude : magnitude;
}

/// How one part of a result stands to the reference's. The errors are zero unless both are finite.
struct Difference {
  bool differs = false;
  bool nan_mismatch = false;
  bool infinity_mismatch = false;
  bool zero_sign_mismatch = false;
  bool has_error = false;
  double ulp = 0;
  double absolute = 0;
  double relative = 0;
};

/// The errors are against the reference as it is. A result differs if it is not the reference, correctly rounded.
inline Difference floating_difference(Format format, double got, double expected) {
  Difference found;
  const double nearest = rounded_to(format, expected);
  const double infinity = power_of_two(1024);
  if (!(fabs(got) < infinity && fabs(nearest) < infinity)) {
    const bool got_nan = got != got;
    const bool expected_nan = expected != expected;
    found.nan_mismatch = got_nan != expected_nan;
    found.infinity_mismatch = !got_nan && !expected_nan && got != nearest;
    found.differs = found.nan_mismatch || found.infinity_mismatch;
    return found;
  }
  found.differs = reinterpreted<Bits>(got) != reinterpreted<Bits>(nearest);
  found.zero_sign_mismatch = found.differs && got == nearest;
  found.has_error = true;
  found.absolute = fabs(got - expected);
  if (found.absolute == 0) return found;
  // In two steps, since the inverse of a double's least ULP is no double.
  found.ulp = found.absolute * power_of_two(1 - exponent_in(format, expected)) * power_of_two(format.fraction - 1);
  const double least_normal = power_of_two(1 - format.bias());
  found.relative = found.absolute / (fabs(expected) > least_normal ? fabs(expected) : least_normal);
  return found;
}

/// Integers of one width are compared bit for bit, and all other numbers by value.
inline Difference difference(Bits got, Format format, Bits expected, Format expected_format) {
  if (format.is_floating()) {
    return floating_difference(format, value_of(got, format), value_of(expected, expected_format));
  }
  if (expected_format.is_floating()) return {value_of(got, format) != value_of(expected, expected_format)};
  if (format.width == expected_format.width) return {got != expected};
  return {extended(got, format) != extended(expected, expected_format)};
}

}  // namespace opclock::accuracy

#endif
