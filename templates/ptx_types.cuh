// The types in the C++ declarations of functions that are given as PTX.
#ifndef OPCLOCK_PTX_TYPES_CUH
#define OPCLOCK_PTX_TYPES_CUH

#include "traits.cuh"

namespace opclock {

/// A parameter that is no float. It takes any integer, and the bits of anything else that fits.
template <unsigned Bytes> struct PtxBits {
  unsigned words[(Bytes + 3) / 4] = {};

  template <class T> OPCLOCK_INLINE PtxBits(T value) {
    if constexpr (is_integer<T> && Bytes <= 8) {
      words[0] = unsigned(value);
      if constexpr (Bytes > 4) words[1] = unsigned((long long)value >> 32);
    } else {
      static_assert(sizeof(T) <= Bytes, "this argument is larger than the PTX function's parameter");
      memcpy(words, (const void*)&value, sizeof(T));
    }
  }
};

/// A result of several values.
template <class T, unsigned N> struct PtxArray {
  T values[N];
  OPCLOCK_INLINE T operator[](unsigned at) const { return values[at]; }
};

}  // namespace opclock

#endif
