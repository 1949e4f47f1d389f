// OPCLOCK_TENSOR_MAP(map, array, tile) declares a `CUtensorMap map` over a __device__ array, for tiles of the array type
// `tile`, such as float[32][64]. A fourth argument is the swizzle, in bytes. The host encodes it before each launch.
#ifndef OPCLOCK_TENSOR_MAP_CUH
#define OPCLOCK_TENSOR_MAP_CUH

#include "protocol.h"

namespace opclock {

template <class T> struct Extents {
  static constexpr unsigned rank = 0, element_bytes = sizeof(T);
  static constexpr unsigned at(unsigned) { return 1; }
};

/// Dimension 0 is the innermost, as in a tensor map.
template <class T, unsigned long N> struct Extents<T[N]> {
  static constexpr unsigned rank = Extents<T>::rank + 1, element_bytes = Extents<T>::element_bytes;
  static constexpr unsigned at(unsigned dimension) { return dimension + 1 == rank ? N : Extents<T>::at(dimension); }
};

/// Whether the reducing copies are to take elements as floating-point numbers, and of which format.
template <class T> inline constexpr protocol::WordType element_type = protocol::WordType::bits8;
template <class T, unsigned long N> inline constexpr protocol::WordType element_type<T[N]> = element_type<T>;
template <> inline constexpr protocol::WordType element_type<int> = protocol::WordType::s32;
template <> inline constexpr protocol::WordType element_type<long> = protocol::WordType::s64;
template <> inline constexpr protocol::WordType element_type<long long> = protocol::WordType::s64;
template <> inline constexpr protocol::WordType element_type<float> = protocol::WordType::f32;
template <> inline constexpr protocol::WordType element_type<double> = protocol::WordType::f64;
#ifdef __CUDA_FP16_TYPES_EXIST__
template <> inline constexpr protocol::WordType element_type<__half> = protocol::WordType::f16;
#endif
#ifdef __CUDA_BF16_TYPES_EXIST__
template <> inline constexpr protocol::WordType element_type<__nv_bfloat16> = protocol::WordType::bf16;
#endif

template <class Array, class Tile, unsigned Swizzle = 0> constexpr protocol::Tiling tiling(const void* array) {
  using Whole = Extents<Array>;
  using Part = Extents<Tile>;
  constexpr unsigned bytes = Whole::element_bytes;
  static_assert(Whole::rank >= 1 && Whole::rank <= 5, "a tensor map is over an array of one to five dimensions");
  static_assert(Part::rank == Whole::rank && Part::element_bytes == bytes, "the tile must be an array of the same elements and as many dimensions");
  static_assert(bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8, "a tensor's elements have 1, 2, 4 or 8 bytes");
  static_assert(Part::at(0) <= 256 && Part::at(1) <= 256 && Part::at(2) <= 256 && Part::at(3) <= 256 && Part::at(4) <= 256, "a tile has at most 256 elements in each dimension");
  static_assert(Part::at(0) * bytes % 16 == 0 && (Whole::rank == 1 || Whole::at(0) * bytes % 16 == 0), "the rows of the array and of the tile must be multiples of 16 bytes");
  static_assert(Swizzle == 0 || Swizzle == 32 || Swizzle == 64 || Swizzle == 128, "the swizzle is 32, 64 or 128 bytes");
  static_assert(Swizzle == 0 || Part::at(0) * bytes <= Swizzle, "a row of the tile may not be longer than the swizzle");
  return {array, Whole::rank, bytes, Swizzle, unsigned(element_type<Array>),
          {Whole::at(0), Whole::at(1), Whole::at(2), Whole::at(3), Whole::at(4)},
          {Part::at(0), Part::at(1), Part::at(2), Part::at(3), Part::at(4)}, sizeof(Tile)};
}

}  // namespace opclock

#define OPCLOCK_TENSOR_MAP(map, array, ...) \
  static_assert(__alignof__(array) >= 16, "a tensor map's array must be declared with __align__(16) or more"); \
  extern "C" { \
  __device__ CUtensorMap map; \
  __device__ opclock::protocol::Tiling opclock_tiling_##map = opclock::tiling<decltype(array), __VA_ARGS__>(array); \
  }

#endif
