// How words are held, hidden from the optimiser, linked, loaded and stored.
#ifndef OPCLOCK_REGISTERS_CUH
#define OPCLOCK_REGISTERS_CUH

#include "words.cuh"

namespace opclock {

template <class Word> inline constexpr bool is_narrow = same<Word, bool> || (is_integer<Word> && sizeof(Word) < 4);

/// Makes the front end forget what it knows of a value. ptxas is not fooled: that is what links are for.
OPCLOCK_INLINE void forget(unsigned& bits) { asm volatile("" : "+r"(bits)); }
OPCLOCK_INLINE void forget(Pair& bits) { asm volatile("" : "+l"(bits)); }
OPCLOCK_INLINE void forget(unsigned short& bits) { asm volatile("" : "+h"(bits)); }

/// Makes the front end compute a word here, instead of sinking the work to a later use.
template <class Word> OPCLOCK_INLINE void need(Word word) {
  if constexpr (same<Word, Bits16>) asm volatile("" ::"h"(word.bits));
  else if constexpr (same<Word, Pair>) asm volatile("" ::"l"(word));
  else asm volatile("" ::"r"(unsigned(word)));
}

/// The halves of a pair. Shifts in place of these moves would let the front end rework the user's arithmetic.
OPCLOCK_INLINE void split_pair(Pair pair, unsigned& low, unsigned& high) {
  asm("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(high) : "l"(pair));
}

OPCLOCK_INLINE Pair join_pair(unsigned low, unsigned high) {
  Pair pair;
  asm("mov.b64 %0, {%1, %2};" : "=l"(pair) : "r"(low), "r"(high));
  return pair;
}

template <class Word> OPCLOCK_INLINE unsigned bits_of(Word word) {
  if constexpr (same<Word, Bits16>) return word.bits;
  // With 1 for true, the front end would turn a comparison into arithmetic.
  else if constexpr (same<Word, bool>) return word ? 0x55 : 0;
  // The proof can tell a mask from the user's work, but not a sign extension that has merged with it.
  else if constexpr (is_signed<Word> && sizeof(Word) < 4) return unsigned(word) & ((1u << 8 * sizeof(Word)) - 1);
  else return word;
}

/// The word that a register holds. A narrow integer is taken to be extended already, as after a load.
template <class Word> OPCLOCK_INLINE Word word_of(unsigned bits) {
  if constexpr (same<Word, Bits16>) {
    return {(unsigned short)bits};
  } else {
    if constexpr (is_unsigned<Word> && sizeof(Word) < 4) __builtin_assume(bits >> 8 * sizeof(Word) == 0);
    return Word(bits);
  }
}

/// A word between evaluations, in the form that real code would keep it in: a half in half a register, a narrow
/// integer in a whole one, a bool result in a predicate. The members that a word does not use cost nothing.
struct Cell {
  Pair pair;
  unsigned whole;
  unsigned high;
  unsigned short half;
  bool flag;

  template <class Word> OPCLOCK_INLINE void set(Word word) {
    if constexpr (same<Word, Pair>) split_pair(pair = word, whole, high);
    else if constexpr (is_narrow<Word>) whole = word;
    else whole = bits_of(word);
    if constexpr (same<Word, Bits16>) half = word.bits;
    // Otherwise the loop would carry a narrow value, and extend it for each evaluation.
    if constexpr (is_narrow<Word>) forget(whole);
  }

  /// Holds a result, which the front end must compute here. A narrow integer is held whole, or the work would be done
  /// in 16 bits, for which ptxas extends every operand.
  template <class Word> OPCLOCK_INLINE void keep(Word word) {
    if constexpr (same<Word, bool>) need(flag = word);
    else if constexpr (same<Word, Pair>) need(pair = word);
    else if constexpr (same<Word, Bits16>) half = word.bits, need(word);
    else need(whole = bits_of(word));
  }

  template <class Word> OPCLOCK_INLINE Word kept() const {
    if constexpr (same<Word, bool>) return flag;
    else if constexpr (same<Word, Pair>) return pair;
    else if constexpr (same<Word, Bits16>) return {half};
    else return Word(whole);
  }

  /// Copies only what a Word uses: copying whole cells makes the compile several times slower.
  template <class Word> OPCLOCK_INLINE void take(const Cell& other) {
    if constexpr (same<Word, bool>) flag = other.flag;
    else if constexpr (same<Word, Pair>) pair = other.pair;
    else if constexpr (same<Word, Bits16>) half = other.half;
    else whole = other.whole;
  }

  /// The word, as a value that the front end has not seen before. It will not believe that a signed word is extended
  /// already, unless it may take it to be `Positive`.
  template <class Word, bool Positive = false> OPCLOCK_INLINE Word fresh() {
    if constexpr (Positive && is_signed<Word> && sizeof(Word) < 4) {
      forget(whole);
      __builtin_assume(whole >> (8 * sizeof(Word) - 1) == 0);
      return Word(whole);
    }
    if constexpr (same<Word, Pair>) return forget(pair), pair;
    else if constexpr (same<Word, Bits16>) return forget(half), Word{half};
    else return forget(whole), word_of<Word>(whole);
  }
};

/// `bits` again, by one PRMT that waits for `after`. ptxas cannot merge it with the user's logic, as it would a LOP3.
OPCLOCK_INLINE unsigned link(unsigned bits, unsigned after, unsigned keep_first) {
  asm volatile("prmt.b32 %0, %0, %1, %2;" : "+r"(bits) : "r"(after), "r"(keep_first));
  return bits;
}

/// ptxas schedules nothing across a PMTRIG, which does nothing unless a profiler counts it.
template <unsigned Event> OPCLOCK_INLINE void mark() { asm volatile("pmevent %0;" ::"n"(Event) : "memory"); }

/// One thread's view of the slots. Accesses are volatile, so no value is seen through them.
struct Slots {
  char* base;

  template <class Word> OPCLOCK_INLINE char* at(unsigned operand, unsigned word) const {
    using namespace protocol;
    constexpr unsigned narrow_mark = same<Word, bool> ? bool_mark : is_signed<Word> ? signed_mark : is_unsigned<Word> ? unsigned_mark : bits_mark;
    return base + word * word_bytes + operand * slot_bytes + (sizeof(Word) < 4 ? narrow_mark : 0);
  }

  template <class Word> OPCLOCK_INLINE void load(Word& word, unsigned operand, unsigned index) const {
    char* address = at<Word>(operand, index);
    if constexpr (same<Word, Bits16>) word.bits = *(volatile unsigned short*)address;
    else if constexpr (same<Word, bool>) word = *(volatile unsigned char*)address != 0;
    else word = *(volatile Word*)address;
  }

  template <class Word> OPCLOCK_INLINE void store(Word word, unsigned operand, unsigned index) const {
    char* address = at<Word>(operand, index);
    if constexpr (same<Word, Bits16>) *(volatile unsigned short*)address = word.bits;
    else if constexpr (same<Word, bool>) *(volatile unsigned char*)address = bits_of(word);
    else *(volatile Word*)address = word;
  }
};

}  // namespace opclock

#endif
