// <stdint.h> for NVRTC, which has no C library. The types are those that libcu++ declares there.
#ifndef OPCLOCK_STDINT_H
#define OPCLOCK_STDINT_H

#define OPCLOCK_INTEGERS(bits, type)            \
  typedef signed type int##bits##_t;            \
  typedef unsigned type uint##bits##_t;         \
  typedef signed type int_least##bits##_t;      \
  typedef unsigned type uint_least##bits##_t;   \
  namespace std {                               \
  using ::int##bits##_t, ::uint##bits##_t;      \
  }
OPCLOCK_INTEGERS(8, char)
OPCLOCK_INTEGERS(16, short)
OPCLOCK_INTEGERS(32, int)
OPCLOCK_INTEGERS(64, long long)
#undef OPCLOCK_INTEGERS
typedef int64_t intptr_t, intmax_t;
typedef uint64_t uintptr_t, uintmax_t;
namespace std {
using ::intptr_t, ::uintptr_t, ::intmax_t, ::uintmax_t, ::size_t, ::ptrdiff_t;
}

// libcu++'s is no constant expression.
#undef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))

#ifndef INT8_MAX
#define INT8_MAX 127
#define INT16_MAX 32767
#define INT32_MAX 2147483647
#define INT64_MAX 9223372036854775807ll
#define INT8_MIN (-INT8_MAX - 1)
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT8_MAX 255
#define UINT16_MAX 65535
#define UINT32_MAX 4294967295u
#define UINT64_MAX 18446744073709551615ull
#define SIZE_MAX UINT64_MAX
#define INT32_C(x) x
#define INT64_C(x) x##ll
#define UINT32_C(x) x##u
#define UINT64_C(x) x##ull
#endif

#endif
