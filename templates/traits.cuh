// The few type traits that the harness needs. libcu++ has them too, but takes far longer to parse.
#ifndef OPCLOCK_TRAITS_CUH
#define OPCLOCK_TRAITS_CUH

#define OPCLOCK_INLINE __device__ __forceinline__

namespace opclock {

template <class A, class B> inline constexpr bool same = false;
template <class A> inline constexpr bool same<A, A> = true;
template <class T, class... Types> inline constexpr bool one_of = (same<T, Types> || ...);

template <class T> struct Unqualified { using Type = T; };
template <class T> struct Unqualified<const T> { using Type = T; };
template <class T> struct Unqualified<volatile T> { using Type = T; };
template <class T> struct Unqualified<const volatile T> { using Type = T; };
template <class T> struct Unqualified<T* __restrict__> { using Type = T*; };
template <class T> struct Unqualified<T* const __restrict__> { using Type = T*; };
template <class T> struct Unreferenced { using Type = T; };
template <class T> struct Unreferenced<T&> { using Type = T; };
template <class T> using Plain = typename Unqualified<typename Unreferenced<T>::Type>::Type;

template <class T> inline constexpr bool is_const = same<const T, T>;
template <class T> inline constexpr bool is_array = false;
template <class T, unsigned long N> inline constexpr bool is_array<T[N]> = true;
template <class T> inline constexpr bool is_pointer = false;
template <class T> inline constexpr bool is_pointer<T*> = true;
template <class T> inline constexpr bool is_floating = one_of<T, float, double>;
template <class T> inline constexpr bool is_signed = one_of<T, char, signed char, short, int, long, long long, __int128>;
template <class T>
inline constexpr bool is_unsigned = one_of<T, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long,
                                    unsigned __int128, char16_t, char32_t>;
template <class T> inline constexpr bool is_integer = is_signed<T> || is_unsigned<T>;

template <class T> __device__ T& any_value();

/// Whether `T(Args...)` is a constructor call or a conversion.
template <class Void, class T, class... Args> inline constexpr bool makes_from = false;
template <class T, class... Args>
inline constexpr bool makes_from<decltype(void(T(any_value<Args>()...))), T, Args...> = true;
template <class T, class... Args> inline constexpr bool makes = makes_from<void, T, Args...>;

/// `each` calls `visit(index)` N times. A loop in its place would keep an array in memory until it is unrolled, which
/// is too late for some of the optimiser's passes.
template <unsigned... At> struct IndexList {
  template <unsigned... Last> using Doubled = IndexList<At..., (sizeof...(At) + At)..., Last...>;
  template <class Visit> OPCLOCK_INLINE static void each(Visit visit) { (visit(At), ...); }
};

template <unsigned N> OPCLOCK_INLINE auto index_list() {
  if constexpr (N == 0) return IndexList<>{};
  else if constexpr (N % 2 == 0) return typename decltype(index_list<N / 2>())::template Doubled<>{};
  else return typename decltype(index_list<N / 2>())::template Doubled<N - 1>{};
}
template <unsigned N> using Indexes = decltype(index_list<N>());

/// Room for a T that no constructor has run on: operands need not be default-constructible.
template <class T> union Storage {
  T value;
  OPCLOCK_INLINE Storage() {}
  OPCLOCK_INLINE Storage(const Storage& other) { copy(value, other.value); }
  OPCLOCK_INLINE static void copy(T& to, const T& from) { memcpy((void*)&to, (const void*)&from, sizeof(T)); }
};

}  // namespace opclock

#endif
