// The bodies of the timed loops. docs/method.md says when each is right; the proof decides.
//
// `Problem` is the generated struct that holds the user's code. `Plan` holds the numbers that the host chose.
#ifndef OPCLOCK_SHAPES_CUH
#define OPCLOCK_SHAPES_CUH

#include "operands.cuh"
#include "registers.cuh"

namespace opclock {

/// The result of an expression that has none.
struct Nothing {};

/// What all shapes do with a problem's operands and result.
template <class Problem> struct Shape {
  using List = typename Problem::opclock_list;
  static constexpr bool split = Problem::opclock_split;

  const protocol::Arguments& arguments;
  Slots slots;

  template <bool Memory = true> OPCLOCK_INLINE static auto evaluate(List list) {
    // Without this, the front end would merge the copies' loads and drop all but their last store.
    if constexpr (Memory) asm volatile("" ::: "memory");
    if constexpr (same<decltype(Problem::opclock_call(list)), void>) {
      Problem::opclock_call(list);
      return Nothing{};
    } else {
      return Problem::opclock_call(list);
    }
  }
  using Result = decltype(evaluate(any_value<List>()));
  static_assert(sizeof(Result) <= 4 * protocol::max_words, "a result may have at most 256 bytes");

  /// The operands that are new for each evaluation. Beside an operand that is fed, the others stay as they are.
  static constexpr unsigned changing = Problem::opclock_fed < 0 ? ~List::const_mask : 1u << (Problem::opclock_fed & 31);

  template <class Visit> OPCLOCK_INLINE static void each_result_word(Result& result, Visit visit) {
    if constexpr (!same<Result, Nothing>) each_word<split>(result, visit);
  }

  template <unsigned Mask> OPCLOCK_INLINE void load(List& list) const {
    list.template each_word_of<split, Mask>([&](auto& word, unsigned operand, unsigned index) { slots.load(word, operand, index); });
  }

  template <unsigned Mask> OPCLOCK_INLINE void store(List& list) const {
    list.template each_word_of<split, Mask>([&](auto& word, unsigned operand, unsigned index) { slots.store(word, operand, index); });
  }
};

/// One evaluation for each trip: the yardstick for the others, and the SASS that the user reads. It is a loop so that
/// work on const operands moves out as it does in them, and it holds narrow words as they do.
template <class Problem> struct Once : Shape<Problem> {
  using Base = Shape<Problem>;
  typename Base::List list;

  OPCLOCK_INLINE void begin() { this->template load<~Base::changing>(list); }
  OPCLOCK_INLINE void trip() {
    list.template each_word_of<Base::split, Base::changing>([&](auto& word, unsigned operand, unsigned index) {
      using Word = Plain<decltype(word)>;
      this->slots.load(word, operand, index);
      if constexpr (is_narrow<Word>) {
        Cell cell;
        cell.set(word);
        word = cell.fresh<Word>();
      }
    });
    mark<protocol::fence_event>();
    auto result = this->evaluate(list);
    this->each_result_word(result, [&](auto word, unsigned index) {
      if constexpr (is_integer<decltype(word)> && sizeof(word) < 4) {
        Cell cell;
        cell.keep(word);
        word = cell.kept<decltype(word)>();
      }
      this->slots.store(word, protocol::result_index, index);
    });
    // The timed loops use their operands again, which can rule out code that overwrites them.
    if constexpr (Problem::opclock_fed < 0) this->template store<Base::changing>(list);
  }
};

/// A shape with `Plan::chains` sets of the operand words that `Plan::links` names. They share the other words.
template <class Problem, class Plan> struct Chains : Shape<Problem> {
  using Cells = Cell[Plan::operand_words ? Plan::operand_words : 1];
  typename Shape<Problem>::List list;
  Cells chains[Plan::chains];

  /// Calls `visit(word, cell, operand, index)` for each linked word of `list`.
  template <class Visit> OPCLOCK_INLINE void each_cell(Cells& cells, Visit visit) {
    unsigned count = 0;
    list.template each_word_of<Shape<Problem>::split, Plan::linked_operands>([&](auto& word, unsigned operand, unsigned index) {
      if (Plan::links(operand, index)) visit(word, cells[count++], operand, index);
    });
  }

  OPCLOCK_INLINE void load_chains() {
#pragma unroll
    for (Cells& cells : chains) {
      each_cell(cells, [&](auto word, Cell& cell, unsigned operand, unsigned index) {
        this->slots.load(word, operand, index);
        cell.set(word);
      });
    }
  }

  OPCLOCK_INLINE void begin() {
    this->template load<Plan::shared_operands>(list);
    load_chains();
  }

  OPCLOCK_INLINE auto evaluate_fresh(Cells& cells) {
    each_cell(cells, [](auto& word, Cell& cell, unsigned, unsigned) { word = cell.fresh<Plain<decltype(word)>, Plan::positive>(); });
    return this->template evaluate<Plan::memory>(list);
  }

  /// `word` again, once the last trip's results have arrived. Only results that no later evaluation waits for can be
  /// far behind.
  OPCLOCK_INLINE unsigned after_results(unsigned word) { return word; }

  /// A condition that stays in a predicate register. A plain comparison would be repeated inside the loop.
  OPCLOCK_INLINE static bool predicate(unsigned condition) { return __any_sync(~0u, condition != 0); }
};

/// Each result enters the first linked words, and what they held moves on to the next: `a = f(a, b)` with one operand
/// linked, `(a, b) = (f(a, b), a)` with two. With `Plan::guarded`, each step is under a predicate that is always true,
/// which keeps ptxas from folding or fusing it with the next.
template <class Problem, class Plan> struct Chained : Chains<Problem, Plan> {
  using Cells = typename Chains<Problem, Plan>::Cells;
  bool guards[3];

  OPCLOCK_INLINE void begin() {
    Chains<Problem, Plan>::begin();
    if constexpr (Plan::guarded) Indexes<3>::each([&](unsigned at) { guards[at] = this->predicate(this->arguments.always[at]); });
  }

  template <class T> OPCLOCK_INLINE void feed(Cells& cells, T value) {
    Cell moving[Plan::result_words];
    each_word<Shape<Problem>::split>(value, [&](auto& word, unsigned index) { moving[index].set(word); });
    unsigned count = 0;
    this->each_cell(cells, [&](auto word, Cell& cell, unsigned, unsigned) {
      using Word = decltype(word);
      Cell& next = moving[count++ % Plan::result_words];
      if constexpr (Plan::operand_words > Plan::result_words) {
        Cell old;
        old.take<Word>(cell), cell.take<Word>(next), next.take<Word>(old);
      } else if constexpr (same<Word, Pair> && sizeof(T) == 4) {
        // A 32-bit result can only replace the low half of a 64-bit operand.
        cell.set(join_pair(next.whole, cell.high));
      } else {
        cell.take<Word>(next);
      }
    });
  }

  OPCLOCK_INLINE void trip() {
#pragma unroll
    for (unsigned index = 0; index < Plan::steps * Plan::chains; ++index) {
      Cells& cells = this->chains[index % Plan::chains];
      // Neighbours under one predicate would merge into a real branch, so three take turns.
      if (Plan::guarded && !guards[index % 3]) continue;
      feed(cells, this->evaluate_fresh(cells));
    }
  }

  OPCLOCK_INLINE void end() {
#pragma unroll
    for (Cells& cells : this->chains) {
      this->each_cell(cells, [&](auto word, Cell& cell, unsigned, unsigned index) {
        this->slots.store(cell.fresh<decltype(word)>(), protocol::result_index, index);
      });
    }
  }
};

/// `Plan::steps` evaluations, where each operand word waits for the whole of the last result but keeps its value.
template <class Problem, class Plan> struct Pinned : Chains<Problem, Plan> {
  unsigned ready = 0;

  /// One word that is ready when N words are: a tree, since a row of links would outlast the work.
  template <unsigned N> OPCLOCK_INLINE unsigned gather(const unsigned* words) const {
    if constexpr (N == 1) return words[0];
    else return link(gather<N / 2>(words), gather<N - N / 2>(words + N / 2), this->arguments.keep_first);
  }

  OPCLOCK_INLINE void trip() {
#pragma unroll
    for (unsigned step = 0; step < Plan::steps; ++step) {
      this->each_cell(this->chains[0], [&](auto& word, Cell& cell, unsigned, unsigned) {
        using Word = Plain<decltype(word)>;
        cell.whole = link(cell.whole, ready, this->arguments.keep_first);
        if constexpr (same<Word, Pair>) {
          cell.high = link(cell.high, ready, this->arguments.keep_first);
          word = join_pair(cell.whole, cell.high);
        } else {
          word = word_of<Word>(cell.whole);
        }
        if constexpr (same<Word, bool>) need(bits_of(word));
        else need(word);
      });
      // All operands are ready before the evaluation starts, so the links' time is a plain sum of stall counts.
      mark<protocol::fence_event>();
      auto result = this->template evaluate<Plan::memory>(this->list);
      unsigned words[Plan::result_registers];
      unsigned count = 0;
      this->each_result_word(result, [&](auto& word, unsigned index) {
        if (!Plan::links(protocol::result_index, index)) return;
        if constexpr (same<decltype(word), Pair&>) split_pair(word, words[count], words[count + 1]), count += 2;
        else words[count++] = bits_of(word);
      });
      ready = gather<Plan::result_registers>(words);
    }
  }

  OPCLOCK_INLINE void end() { this->slots.store(ready, protocol::result_index, 0); }
};

/// `Plan::steps` groups of `Plan::chains` evaluations, each with operands of its own. A branch that is never taken
/// stores every result and reloads every operand, so nothing is dead or invariant and no link instruction runs.
template <class Problem, class Plan> struct Independent : Chains<Problem, Plan> {
  using Result = typename Shape<Problem>::Result;
  /// There are too few predicates for many bools, but a comparison can AND its answer to another at no cost.
  static constexpr bool joins = same<Result, bool> && Plan::joins;
  /// ptxas would move a lone evaluation into the one branch that uses it, so the next branch uses it too.
  static constexpr bool keeps_previous = Plan::chains == 1 && Plan::steps > 1;
  using Kept = Cell[Plan::result_words ? Plan::result_words : 1];
  Kept results[joins ? 1 : Plan::chains];
  Kept previous;
  bool never[2];

  OPCLOCK_INLINE void begin() {
    Chains<Problem, Plan>::begin();
    Indexes<2>::each([&](unsigned at) { never[at] = this->predicate(!this->arguments.always[at]); });
  }

  /// Calls `visit(word, index)` with a word of the right type for each of the result's.
  template <class Visit> OPCLOCK_INLINE void each_kind(Visit visit) {
    Storage<Result> any;
    this->each_result_word(any.value, visit);
  }

  OPCLOCK_INLINE void store_result(Kept& kept) {
    each_kind([&](auto word, unsigned index) {
      this->slots.store(kept[index].template kept<decltype(word)>(), protocol::result_index, index);
    });
  }

  OPCLOCK_INLINE void load_results() {
#pragma unroll
    for (Kept& kept : results) {
      each_kind([&](auto word, unsigned index) {
        this->slots.load(word, protocol::result_index, index);
        kept[index].keep(word);
      });
    }
  }

  OPCLOCK_INLINE void trip() {
#pragma unroll
    for (unsigned step = 0; step < Plan::steps; ++step) {
#pragma unroll
      for (unsigned chain = 0; chain < Plan::chains; ++chain) {
        auto result = this->evaluate_fresh(this->chains[chain]);
        if constexpr (joins) result &= chain == 0 || results[0][0].flag;
        this->each_result_word(result, [&](auto word, unsigned index) {
          Cell& cell = results[joins ? 0 : chain][index];
          if constexpr (keeps_previous) previous[index].template take<decltype(word)>(cell);
          cell.keep(word);
          if constexpr (keeps_previous && is_integer<decltype(word)> && sizeof(word) < 4) forget(cell.whole);
        });
      }
      // Under one condition, the front end would join the groups into one block, and ptxas would then merge them.
      if (__builtin_expect(never[step % 2], 0)) {
        end();
        // The proof knows this block by its slot accesses.
        if constexpr (same<Result, Nothing>) this->slots.store(0u, protocol::result_index, 0);
        if (keeps_previous && step > 0) store_result(previous);
        this->load_chains();
        if constexpr (Plan::renews_results) load_results();
        // Keeps ptxas from predicating a short block, whose instructions would then take issue slots.
        __nanosleep(0);
      }
    }
  }

  OPCLOCK_INLINE unsigned after_results(unsigned word) {
    if constexpr (Plan::loads) {
#pragma unroll
      for (Kept& kept : results) {
        each_kind([&](auto part, unsigned index) {
          if (index == 0) word = link(word, bits_of(kept[0].template kept<decltype(part)>()), this->arguments.keep_first);
        });
      }
    }
    return word;
  }

  OPCLOCK_INLINE void end() {
#pragma unroll
    for (Kept& kept : results) store_result(kept);
  }
};

}  // namespace opclock

#endif
