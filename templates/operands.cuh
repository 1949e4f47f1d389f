// Operands: where their values come from, and the list that carries them to the expression.
#ifndef OPCLOCK_OPERANDS_CUH
#define OPCLOCK_OPERANDS_CUH

#include "words.cuh"

namespace opclock {

/// Fills a leaf that is a number, or a class made from numbers (half, bf16, fp8 and their pairs).
template <class T> OPCLOCK_INLINE bool set_number(T& leaf, double number) {
  const float single = float(number);
  if constexpr (is_floating<T>) leaf = T(number);
  else if constexpr (!__is_class(T) || __is_aggregate(T)) return false;
  else if constexpr (makes<T, float, float>) Storage<T>::copy(leaf, T(single, single));
  else if constexpr (makes<T, float>) Storage<T>::copy(leaf, T(single));
  else if constexpr (makes<T, float2>) Storage<T>::copy(leaf, T(float2{single, single}));
  else if constexpr (makes<T, float4>) Storage<T>::copy(leaf, T(float4{single, single, single, single}));
  else return false;
  return true;
}

/// Gives each leaf a value that fills its type and takes no short cut: not zero, one or a power of two. Later
/// operands are smaller, so that a quotient is not zero.
struct Ordinary {
  unsigned position;

  template <class T> OPCLOCK_INLINE void operator()(T& leaf) {
    const unsigned n = position++;
    if constexpr (same<T, bool>) {
      leaf = true;
    } else if constexpr (is_integer<T>) {
      constexpr unsigned bits = 8 * sizeof(T);
      constexpr unsigned __int128 pattern = (unsigned __int128)0x6b8b4567327b23c5ull << 64 | 0x643c986966334873ull;
      leaf = T((pattern >> (128 - bits + n % 4 * (bits / 8))) + 2 * (n / 4 % 8)) | 1;
    } else if (!set_number(leaf, 0.3456789012345678 + 0.4321098765432109 / (1 + n))) {
      // An ordinary number in every floating-point format, whatever the members are.
      memset((void*)&leaf, 0x3d - n % 4, sizeof(T));
    }
  }
};

template <bool Split, class T> OPCLOCK_INLINE void make_ordinary(T& value, unsigned position) {
  Ordinary fill{position};
  each_leaf<Split>(const_cast<Plain<T>&>(value), fill);
}

/// What initialisers and the setup may use. The generator is SplitMix64, seeded by thread, so that runs repeat.
struct Thread {
  const int lane = threadIdx.x % 32;
  unsigned long long opclock_state = threadIdx.x * 0xd1342543de82ef95ull;

  OPCLOCK_INLINE unsigned long long opclock_next() {
    unsigned long long bits = opclock_state += 0x9e3779b97f4a7c15ull;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9ull;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebull;
    bits ^= bits >> 31;
    // A timed loop that draws an index anew repeats what follows this mark.
    asm("// opclock random %0" : "+l"(bits));
    return bits;
  }

  /// Integers from `low` to `high`, both included; other numbers from `low` up to `high`.
  template <class Low, class High> OPCLOCK_INLINE auto uniform(Low low, High high) {
    using T = decltype(true ? Low(low) : High(high));
    if constexpr (is_integer<T>) {
      const unsigned long long span = (unsigned long long)T(high) - (unsigned long long)T(low) + 1;
      return T(T(low) + (span == 0 ? opclock_next() : __umul64hi(opclock_next(), span)));
    } else {
      return T(double(low) + (double(high) - double(low)) * (double(opclock_next() >> 11) * 0x1p-53));
    }
  }

  template <class T> OPCLOCK_INLINE T random_bits() {
    unsigned long long words[(sizeof(T) + 7) / 8];
#pragma unroll
    for (auto& word : words) word = same<T, bool> ? opclock_next() & 1 : opclock_next();
    Storage<T> made;
    memcpy((void*)&made.value, words, sizeof(T));
    return made.value;
  }
};

template <unsigned Index, class T> struct Operand {
  static_assert(sizeof(T) <= 4 * protocol::max_words, "an operand may have at most 1,024 bytes");
  static constexpr unsigned index = Index;
  static constexpr bool is_constant = is_const<T>;
  Storage<Plain<T>> held;
};

template <unsigned Index, class T> OPCLOCK_INLINE Plain<T>& get(Operand<Index, T>& operand) { return operand.held.value; }
template <unsigned Index, class T> __device__ T* declared_type(Operand<Index, T>&);

/// A list of `Operand`s, each with its type as it was declared.
template <class... Members> struct Operands : Members... {
  /// Calls `visit(value, index)` for each operand.
  template <class Visit> OPCLOCK_INLINE void each(Visit visit) { (visit(Members::held.value, Members::index), ...); }

  /// Calls `visit(operand)` for each `Operand`.
  template <class Visit> OPCLOCK_INLINE void each_member(Visit visit) { (visit(static_cast<Members&>(*this)), ...); }

  static constexpr Pair const_mask = ((Pair(Members::is_constant) << Members::index) | ... | 0);
};

/// When the code ends, copies what it left in a parameter back to the operand. The parameter is no reference, since
/// `decltype` would show that.
template <class T> struct WriteBack {
  T& operand;
  const void* parameter;
  OPCLOCK_INLINE ~WriteBack() {
    if constexpr (!is_array<T>) memcpy((void*)&operand, parameter, sizeof(T));
  }
};

/// The variables of a last declaration, as one result.
template <class T> struct Boxed { T value; };
template <class First, class Rest> struct Both { First first; Rest rest; };

template <class T> OPCLOCK_INLINE Boxed<T> boxed(const T& array) {
  Storage<Boxed<T>> box;
  Storage<T>::copy(box.value.value, array);
  return box.value;
}

template <class T, class... Rest> OPCLOCK_INLINE auto declared(const T& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) > 0) return Both<decltype(declared(first)), decltype(declared(rest...))>{declared(first), declared(rest...)};
  else if constexpr (is_array<T>) return boxed(first);
  else return first;
}

template <class T> struct ParameterOf { using Type = T; };
template <class T, unsigned long N> struct ParameterOf<T[N]> { using Type = T (&)[N]; };
template <class Pointer> struct Pointee;
template <class T> struct Pointee<T*> { using Type = T; };

/// The type that the expression sees operand `Index` as.
template <class List, unsigned Index>
using Parameter = typename ParameterOf<typename Pointee<decltype(declared_type<Index>(any_value<List>()))>::Type>::Type;

/// Lets an address escape, so that the compiler takes shared memory as written and read by others.
OPCLOCK_INLINE void escape(const volatile void* address) { asm volatile("" ::"l"(address) : "memory"); }

}  // namespace opclock

#endif
