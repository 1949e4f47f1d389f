// A std::numeric_limits that a header can specialise within `namespace std`, as libcu++'s cannot be.
#pragma once

#include <cuda/std/limits>

namespace std {
template <class T> class numeric_limits : public ::cuda::std::numeric_limits<T> {};
template <class T> class numeric_limits<const T> : public numeric_limits<T> {};
}
