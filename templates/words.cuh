// Takes any operand or result apart into the register-sized words that the harness loads, links and stores.
#ifndef OPCLOCK_WORDS_CUH
#define OPCLOCK_WORDS_CUH

#include "protocol.h"
#include "traits.cuh"

struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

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

/// An array of halves lies two to a register, as a load or a tensor instruction leaves it.
template <class T, class Half> inline constexpr bool is_pairs_of = false;
template <class Half, unsigned long N> inline constexpr bool is_pairs_of<Half[N], Half> = N % 2 == 0;
template <class T> inline constexpr bool is_half_pairs = is_pairs_of<T, __half> || is_pairs_of<T, __nv_bfloat16>;

template <class Visit> struct WordVisitor;
template <class Visit> inline constexpr bool takes_words = false;
template <class Visit> inline constexpr bool takes_words<WordVisitor<Visit>> = true;

/// Calls `visit` on each part of `value` that is not split further.
template <bool Split, class T, class Visit> OPCLOCK_INLINE void each_leaf(T& value, Visit& visit) {
  if constexpr (word_count<Split, T>() > protocol::max_words || (takes_words<Visit> && is_half_pairs<T>)) {
    visit(value);
  } else if constexpr (is_array<T>) {
    using Element = Plain<decltype(value[0])>;
    // A loop is unrolled late. Written out, its copies would be optimised again in each function that they are inlined into.
#pragma unroll
    for (unsigned at = 0; at < sizeof(T) / sizeof(Element); ++at) each_leaf<Split>(const_cast<Element&>(value[at]), visit);
  } else if constexpr (field_count<Split, T>() > 0) {
    with_fields(value, [&](auto&... fields) {
      (each_leaf<Split>(const_cast<Plain<decltype(fields)>&>(fields), visit), ...);
    });
  } else {
    visit(value);
  }
}

using Pair = unsigned long long;
using protocol::WordType;
template <WordType Type> struct Tag { static constexpr WordType type = Type; };

/// The type of each of a leaf's words.
template <class T> __device__ constexpr WordType word_type() {
  constexpr unsigned doublings = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : sizeof(T) == 8 ? 3 : 4;
  if (same<T, bool>) return WordType::boolean;
  if (is_integer<T> || __is_enum(T)) return WordType(unsigned(WordType::s8) + 2 * doublings + !is_signed<T>);
  if (is_floating<T>) return sizeof(T) == 4 ? WordType::f32 : WordType::f64;
  if (is_pointer<T>) return WordType::pointer;
  if (same<T, __half>) return WordType::f16;
  if (same<T, __half2> || is_pairs_of<T, __half>) return WordType::f16x2;
  if (same<T, __nv_bfloat16>) return WordType::bf16;
  if (same<T, __nv_bfloat162> || is_pairs_of<T, __nv_bfloat16>) return WordType::bf16x2;
  if (same<T, __nv_fp8_e4m3>) return WordType::e4m3;
  if (same<T, __nv_fp8_e5m2>) return WordType::e5m2;
  return sizeof(T) == 1 ? WordType::bits8 : sizeof(T) == 2 ? WordType::bits16 : WordType::bits32;
}

/// Calls `visit(tag, word)`, where `word` is a Pair, an unsigned, a bool or a narrow integer. `visit` may change it.
template <class Visit> struct WordVisitor {
  Visit& visit;

  template <class Word, class T> OPCLOCK_INLINE void as_words(T& leaf) {
    Word words[(sizeof(T) + sizeof(Word) - 1) / sizeof(Word)] = {};
    memcpy(words, (const void*)&leaf, sizeof(T));
    Indexes<sizeof(words) / sizeof(Word)>::each([&](unsigned at) { visit(Tag<word_type<T>()>{}, words[at]); });
    memcpy((void*)&leaf, words, sizeof(T));
  }

  template <class T> OPCLOCK_INLINE void operator()(T& leaf) {
    if constexpr (same<T, bool> || (is_integer<T> && sizeof(T) < 4)) visit(Tag<word_type<T>()>{}, leaf);
    else if constexpr (sizeof(T) == 1) as_words<unsigned char>(leaf);
    else if constexpr (sizeof(T) == 2) as_words<unsigned short>(leaf);
    // Held in halves, a 64-bit value would be moved into a register pair for each evaluation.
    else if constexpr (sizeof(T) >= 8 && word_type<T>() != WordType::bits32 && !is_half_pairs<T>) as_words<Pair>(leaf);
    else as_words<unsigned>(leaf);
  }
};

template <bool Split, class T, class Visit> OPCLOCK_INLINE void each_word(T& value, Visit visit) {
  // The compiler optimises each layer of templates by itself, so the commonest operands go through none.
  if constexpr (one_of<T, int, unsigned, float>) {
    unsigned word = __builtin_bit_cast(unsigned, value);
    visit(Tag<word_type<T>()>{}, word);
    value = __builtin_bit_cast(T, word);
  } else if constexpr (one_of<T, long, long long, unsigned long, unsigned long long, double>) {
    Pair word = __builtin_bit_cast(Pair, value);
    visit(Tag<word_type<T>()>{}, word);
    value = __builtin_bit_cast(T, word);
  } else {
    WordVisitor<Visit> words{visit};
    each_leaf<Split>(value, words);
  }
}

}  // namespace opclock

#endif
