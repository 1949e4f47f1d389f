// The two kernels of the front end. Neither is launched: their PTX is cut out, and pasted into the real ones. Comments
// in it name the registers that take the operands' words and that hold the results'.
#ifndef OPCLOCK_EVALUATION_CUH
#define OPCLOCK_EVALUATION_CUH

#include "operands.cuh"

namespace opclock {

/// Halves live in half a register, whatever the other half holds. Narrow integers live in a whole one.
template <class Word, WordType Type> inline constexpr bool is_half_register = sizeof(Word) == 2 && Type != WordType::s16 && Type != WordType::u16;

template <unsigned Operand, bool Constant> struct Input {
  template <WordType Type, class Word> OPCLOCK_INLINE void operator()(Tag<Type>, Word& word) const {
#define OPCLOCK_MARK(constraint, value) asm volatile("// opclock in %1 %2 %3 %0" : constraint(value) : "n"(Operand), "n"(int(Type)), "n"(int(Constant)))
    if constexpr (sizeof(Word) == 8) {
      OPCLOCK_MARK("=l", word);
    } else if constexpr (is_half_register<Word, Type>) {
      OPCLOCK_MARK("=h", word);
    } else {
      unsigned whole;
      OPCLOCK_MARK("=r", whole);
      // A narrow integer is extended already, as after a load.
      if constexpr (is_unsigned<Word> && sizeof(Word) < 4) __builtin_assume(whole >> 8 * sizeof(Word) == 0);
      word = Word(whole);
    }
#undef OPCLOCK_MARK
  }
};

/// With `Extended`, a narrow integer fills its register. Otherwise it is masked, which the host can undo.
template <unsigned Operand, bool Extended> struct Output {
  template <WordType Type, class Word> OPCLOCK_INLINE void operator()(Tag<Type>, Word word) const {
#define OPCLOCK_MARK(constraint, value) asm volatile("// opclock out %1 %2 %3 %0" ::constraint(value), "n"(Operand), "n"(int(Type)), "n"(int(Extended)))
    if constexpr (sizeof(Word) == 8) OPCLOCK_MARK("l", word);
    else if constexpr (is_half_register<Word, Type>) OPCLOCK_MARK("h", word);
    // With 1 for true, the front end would turn a comparison into arithmetic.
    else if constexpr (same<Word, bool>) OPCLOCK_MARK("r", word ? 0x55 : 0);
    else if constexpr (sizeof(Word) == 4 || Extended) OPCLOCK_MARK("r", unsigned(word));
    else OPCLOCK_MARK("r", unsigned(word) & ((1u << 8 * sizeof(Word)) - 1));
#undef OPCLOCK_MARK
  }
};

/// Runs the setup, and then the initialisers.
template <class Snippet> OPCLOCK_INLINE void prepare() {
  Snippet::opclock_escape();
  unsigned runs_setup;
  asm volatile("// opclock setup %0" : "=r"(runs_setup)::"memory");
  if (runs_setup) Snippet{}.opclock_setup();
  asm volatile("// opclock barrier" ::: "memory");
  Snippet{}.opclock_operands().each_member([](auto& operand) {
    each_word<Snippet::opclock_split>(operand.held.value, Output<Plain<decltype(operand)>::index, true>{});
  });
}

/// `Fed` says that the result is the next value of an operand. `Carried` has a bit for each that keeps its own.
template <class Snippet, bool Fed, unsigned long long Carried> OPCLOCK_INLINE void evaluate() {
  constexpr bool split = Snippet::opclock_split;
  Snippet::opclock_escape();
  typename Snippet::opclock_list list;
  list.each_member([](auto& operand) {
    using Operand = Plain<decltype(operand)>;
    each_word<split>(operand.held.value, Input<Operand::index, Operand::is_constant>{});
  });
  if constexpr (same<decltype(Snippet::opclock_call(list)), void>) {
    Snippet::opclock_call(list);
  } else {
    auto result = Snippet::opclock_call(list);
    static_assert(sizeof result <= 4 * protocol::max_words, "a result may have at most 1,024 bytes");
    each_word<split>(result, Output<protocol::result_index, Fed>{});
  }
  list.each_member([](auto& operand) {
    using Operand = Plain<decltype(operand)>;
    if constexpr (!Operand::is_constant) each_word<split>(operand.held.value, Output<Operand::index, (Carried >> Operand::index & 1) != 0>{});
  });
  asm volatile("// opclock end" ::: "memory");
}

}  // namespace opclock

#endif
