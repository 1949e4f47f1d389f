#pragma once

#include <cmath>
#include <cstdlib>
#include <format>

namespace opclock {

/// The nearest number of so many decimal digits, which then prints with no more.
inline double significant(double value, int digits) {
  return std::strtod(std::format("{:.{}g}", value, digits).c_str(), nullptr);
}

inline double hundredths(double value) { return std::round(value * 100) / 100; }

}  // namespace opclock
