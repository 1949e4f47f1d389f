// What snippet.cu builds on. It comes before the user's code, so that the user's macros cannot reach into it.
#ifndef OPCLOCK_CUH
#define OPCLOCK_CUH

#include "evaluation.cuh"

// NVRTC has no host side, and refuses a function that is only for it. So such a function is compiled for the device, and
// if that fails, its body is replaced by a call of opclock_host_code, which has no definition.
#undef __host__
#define __host__
template <int Repair> __device__ void opclock_host_code();

// That an `extern __shared__` object with a size is a definition.
#pragma nv_diag_suppress 20044

// Between the user's fields, snippet.cu uses only names that begin with opclock_.
using opclock_thread = opclock::Thread;
template <class T> using opclock_plain = opclock::Plain<T>;
template <class List, unsigned Index> using opclock_parameter = opclock::Parameter<List, Index>;

template <bool Split, class T> OPCLOCK_INLINE auto opclock_ordinary(unsigned position) {
  static_assert(!opclock::is_pointer<opclock::Plain<T>>, "a pointer needs an initialiser, such as a prelude's array");
  opclock::Storage<opclock::Plain<T>> made;
  opclock::make_ordinary<Split>(made.value, position);
  return made.value;
}

template <bool Split, class T> OPCLOCK_INLINE void opclock_fill(T& array, unsigned position) {
  opclock::make_ordinary<Split>(array, position);
}

template <unsigned Index, class T> OPCLOCK_INLINE auto opclock_operand(const opclock::Plain<T>& value) {
  opclock::Operand<Index, T> made;
  made.held.copy(made.held.value, value);
  return made;
}

template <unsigned Index, class List> OPCLOCK_INLINE auto opclock_write_back(List& list, const volatile void* parameter) {
  return opclock::WriteBack<opclock::Plain<decltype(opclock::get<Index>(list))>>{opclock::get<Index>(list), const_cast<const void*>(parameter)};
}

template <class... Variables> OPCLOCK_INLINE auto opclock_declared(const Variables&... variables) {
  return opclock::declared(variables...);
}

template <class... Members> OPCLOCK_INLINE opclock::Operands<Members...> opclock_list_of(Members... members) {
  return {members...};
}

#endif
