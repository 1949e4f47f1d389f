// Takes any operand or result apart into the register-sized words that the harness loads, links and stores.
#ifndef OPCLOCK_WORDS_CUH
#define OPCLOCK_WORDS_CUH

#include "protocol.h"
#include "traits.cuh"

namespace opclock {

struct AnyField {
  template <class T> __device__ operator T() const;
};

// Braces around each field keep an array member from swallowing several initialisers.
template <class Void, class T, class... Fields> inline constexpr bool takes_fields = false;
template <class T, class... Fields>
inline constexpr bool takes_fields<decltype(void(T{{Fields{}}...})), T, Fields...> = true;

constexpr int max_fields = 12;

template <class T, class... Fields> __device__ constexpr int count_fields() {
  if constexpr (sizeof...(Fields) <= max_fields && takes_fields<void, T, Fields..., AnyField>) {
    return count_fields<T, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

/// How many members a plain struct is split into, so that a `char` or `half` member sits in a register of its own as
/// it would in real code, with no packing to charge. 0 for a type that is taken as it lies in memory. A struct that
/// structured bindings refuse (bit-fields, anonymous unions) fails to compile, and is compiled again with `Split` off.
template <bool Split, class T> __device__ constexpr int field_count() {
  if constexpr (Split && __is_class(T) && __is_aggregate(T)) {
    return count_fields<T>() <= max_fields ? count_fields<T>() : 0;
  } else {
    return 0;
  }
}

template <class T, class Visit> OPCLOCK_INLINE auto with_fields(T& value, Visit visit) {
#define OPCLOCK_FIELDS(n, ...)                 \
  if constexpr (field_count<true, T>() == n) { \
    auto& [__VA_ARGS__] = value;               \
    return visit(__VA_ARGS__);                 \
  }
  OPCLOCK_FIELDS(1, a)
  OPCLOCK_FIELDS(2, a, b)
  OPCLOCK_FIELDS(3, a, b, c)
  OPCLOCK_FIELDS(4, a, b, c, d)
  OPCLOCK_FIELDS(5, a, b, c, d, e)
  OPCLOCK_FIELDS(6, a, b, c, d, e, f)
  OPCLOCK_FIELDS(7, a, b, c, d, e, f, g)
  OPCLOCK_FIELDS(8, a, b, c, d, e, f, g, h)
  OPCLOCK_FIELDS(9, a, b, c, d, e, f, g, h, i)
  OPCLOCK_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  OPCLOCK_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  OPCLOCK_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
#undef OPCLOCK_FIELDS
}

template <unsigned N> struct Count { static constexpr unsigned value = N; };
template <bool Split, class T> __device__ constexpr unsigned word_count();
struct CountWords {
  template <class... Fields> __device__ auto operator()(Fields&...) const {
    return Count<(word_count<true, Plain<Fields>>() + ...)>{};
  }
};

/// The words that T would take if it were split all the way.
template <bool Split, class T> __device__ constexpr unsigned word_count() {
  if constexpr (is_array<T>) {
    using Element = Plain<decltype(any_value<T>()[0])>;
    return sizeof(T) / sizeof(Element) * word_count<Split, Element>();
  } else if constexpr (field_count<Split, T>() > 0) {
    return decltype(with_fields(any_value<T>(), CountWords{}))::value;
  } else {
    return (sizeof(T) + 3) / 4;
  }
}

/// Calls `visit` on each part of `value` that is not split further.
template <bool Split, class T, class Visit> OPCLOCK_INLINE void each_leaf(T& value, Visit& visit) {
  if constexpr (word_count<Split, T>() > protocol::max_words) {
    visit(value);
  } else if constexpr (is_array<T>) {
    using Element = Plain<decltype(value[0])>;
    Indexes<sizeof(T) / sizeof(Element)>::each([&](unsigned at) { each_leaf<Split>(const_cast<Element&>(value[at]), visit); });
  } else if constexpr (field_count<Split, T>() > 0) {
    with_fields(value, [&](auto&... fields) {
      (each_leaf<Split>(const_cast<Plain<decltype(fields)>&>(fields), visit), ...);
    });
  } else {
    visit(value);
  }
}

using Pair = unsigned long long;

/// The bits of a 16-bit value that is no integer. They live in half a register, whatever the other half holds.
struct Bits16 { unsigned short bits; };

/// Calls `visit(word, index)`, where `word` is a Pair, an unsigned, a Bits16, a bool or a narrow integer.
template <class Visit> struct WordVisitor {
  Visit& visit;
  unsigned index = 0;

  template <class Word, unsigned N, class T> OPCLOCK_INLINE void as_words(T& leaf) {
    Word words[N] = {};
    memcpy(words, (const void*)&leaf, sizeof(T));
    if constexpr (N == 1) visit(words[0], index++);
    else Indexes<N>::each([&](unsigned at) { visit(words[at], index++); });
    memcpy((void*)&leaf, words, sizeof(T));
  }

  template <class T> OPCLOCK_INLINE void operator()(T& leaf) {
    if constexpr (same<T, bool> || (is_integer<T> && sizeof(T) < 4)) {
      visit(leaf, index++);
    } else if constexpr (sizeof(T) == 1) {
      as_words<unsigned char, 1>(leaf);
    } else if constexpr (sizeof(T) == 2) {
      as_words<Bits16, 1>(leaf);
    } else if constexpr (sizeof(T) % 8 == 0 && !__is_class(T) && !is_array<T>) {
      // Held in halves, a 64-bit value would be moved into a register pair for each evaluation.
      as_words<Pair, sizeof(T) / 8>(leaf);
    } else {
      as_words<unsigned, (sizeof(T) + 3) / 4>(leaf);
    }
  }
};

template <bool Split, class T, class Visit> OPCLOCK_INLINE void each_word(T& value, Visit visit) {
  // The compiler optimises each layer of templates by itself, so the commonest operands go through none.
  if constexpr (one_of<T, int, unsigned, float>) {
    unsigned word = __builtin_bit_cast(unsigned, value);
    visit(word, 0);
    value = __builtin_bit_cast(T, word);
  } else if constexpr (one_of<T, long, long long, unsigned long, unsigned long long, double>) {
    Pair word = __builtin_bit_cast(Pair, value);
    visit(word, 0);
    value = __builtin_bit_cast(T, word);
  } else {
    WordVisitor<Visit> words{visit};
    each_leaf<Split>(value, words);
  }
}

}  // namespace opclock

#endif
