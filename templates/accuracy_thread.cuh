// One thread's share of an accuracy check. Threads never meet here, so the tests can run this code on the host.
#ifndef OPCLOCK_ACCURACY_THREAD_CUH
#define OPCLOCK_ACCURACY_THREAD_CUH

#include "accuracy_protocol.h"
#include "words.cuh"

namespace opclock::accuracy {

/// The format of each of a leaf's parts.
template <class T> __device__ constexpr Format format_of() {
  constexpr unsigned char width = sizeof(T) > 8 ? 64 : 8 * sizeof(T);
  if (same<T, bool>) return {Kind::boolean, 1};
  if (is_pointer<T>) return {Kind::pointer, width};
  if (is_signed<T> && sizeof(T) <= 8) return {Kind::signed_integer, width};
  if ((is_unsigned<T> || __is_enum(T)) && sizeof(T) <= 8) return {Kind::unsigned_integer, width};
  if (same<T, float>) return float_format;
  if (same<T, double>) return double_format;
  if (one_of<T, __half, __half2>) return half_format;
  if (one_of<T, __nv_bfloat16, __nv_bfloat162>) return bf16_format;
  return {Kind::raw, is_integer<T> ? 64 : sizeof(T) % 4 == 0 ? 32 : sizeof(T) % 2 == 0 ? 16 : 8};
}

/// Calls `visit(bits, format, part)` for each part of a value, and counts `part` up. `visit` may change the bits.
template <bool Split, class T, class Visit> OPCLOCK_INLINE void each_part(T& value, unsigned& part, Visit visit) {
  auto visit_leaf = [&](auto& leaf) {
    using Leaf = Plain<decltype(leaf)>;
    constexpr unsigned bytes = (format_of<Leaf>().width + 7) / 8;
    Indexes<sizeof(Leaf) / bytes>::each([&](unsigned at) {
      constexpr Format format = format_of<Leaf>();
      Bits bits = 0;
      memcpy(&bits, (const char*)&leaf + at * bytes, bytes);
      if (part < max_parts) visit(bits, format, part);
      memcpy((char*)&leaf + at * bytes, &bits, bytes);
      ++part;
    });
  };
  each_leaf<Split>(value, visit_leaf);
}

/// What one thread of the reference's kernel has seen.
struct Findings {
  unsigned sizes[extremes] = {};
  unsigned indices[extremes] = {};
  unsigned counts[counters] = {};

  OPCLOCK_INLINE void offer(Extreme extreme, unsigned size, unsigned index) {
    if (size > sizes[extreme]) sizes[extreme] = size, indices[extreme] = index;
  }
  OPCLOCK_INLINE Record record(unsigned extreme) const {
    return sizes[extreme] == 0 ? 0 : Record(sizes[extreme]) << 32 | ~indices[extreme];
  }
};

template <class Snippet> struct Checker {
  using List = typename Snippet::opclock_list;
  static constexpr bool split = Snippet::opclock_split;

  Buffer& buffer;
  const Arguments& arguments;
  unsigned thread;
  List list;

  OPCLOCK_INLINE auto evaluate() const {
    List copy = list;
    if constexpr (same<decltype(Snippet::opclock_call(copy)), void>) return Snippet::opclock_call(copy), false;
    else return Snippet::opclock_call(copy);
  }

  template <class Visit> OPCLOCK_INLINE void each_operand_part(Visit visit) {
    unsigned part = 0;
    list.each([&](auto& value, unsigned) { each_part<split>(value, part, visit); });
  }

  OPCLOCK_INLINE void describe(Layout& layout) {
    unsigned part = 0;
    list.each([&](auto& value, unsigned operand) {
      const bool is_const = list.const_mask >> operand & 1;
      each_part<split>(value, part, [&](Bits, Format format, unsigned at) {
        layout.operands[at] = {format, (unsigned char)operand, is_const};
      });
    });
    layout.operand_parts = part;
    part = 0;
    if constexpr (!same<decltype(Snippet::opclock_call(list)), void>) {
      Storage<decltype(evaluate())> result;
      memset((void*)&result, 0, sizeof result);
      each_part<split>(result.value, part, [&](Bits, Format format, unsigned at) { layout.results[at] = format; });
    }
    layout.result_parts = part;
  }

  OPCLOCK_INLINE void keep_operands() {
    each_operand_part([&](Bits bits, Format, unsigned part) { buffer.kept[part][thread] = bits; });
  }

  /// Calls `visit(at, index, bin)` with the operands of each of the thread's inputs in `list`. All threads of a block
  /// take every turn, as warp and block operations need, so `at` may be past the last input.
  template <class Visit> OPCLOCK_INLINE void each_input(unsigned block, unsigned blocks, Visit visit) {
    each_operand_part([&](Bits& bits, Format format, unsigned part) {
      if (format.kind != Kind::pointer && arguments.domains[part].supply == Supply::kept) bits = buffer.kept[part][thread];
    });
#pragma unroll 1
    for (unsigned base = block * block_threads; base < arguments.count; base += blocks * block_threads) {
      const unsigned at = base + thread;
      const unsigned index = arguments.first + (at < arguments.count ? at : arguments.count - 1);
      unsigned rest = index;
      unsigned bin = 0;
      each_operand_part([&](Bits& bits, Format format, unsigned part) {
        const Domain& domain = arguments.domains[part];
        if (format.kind == Kind::pointer || domain.supply != Supply::varied) return;
        const Bits key = arguments.exhaustive ? counted_key(domain.range, rest) : sampled_key(domain.range, format, index, domain.position);
        bits = bits_at(key, format) & format.mask();
        if (domain.position != 0) return;
        const Binning& binning = arguments.binning;
        if (binning.per_unit == 0) bin = unsigned(key >> binning.shift) - unsigned(domain.range.first >> binning.shift);
        else bin = unsigned((value_of(bits, format) - binning.low) * binning.per_unit);
      });
      visit(at, index, bin < profile_bins ? bin : profile_bins - 1);
    }
  }

  OPCLOCK_INLINE unsigned* results() const { return (unsigned*)(&buffer + 1); }

  OPCLOCK_INLINE void store_results(unsigned block, unsigned blocks) {
    each_input(block, blocks, [&](unsigned at, unsigned, unsigned) {
      auto result = evaluate();
      if (at >= arguments.count) return;
      unsigned part = 0;
      each_part<split>(result, part, [&](Bits bits, Format format, unsigned) {
        results()[at] = unsigned(bits), at += arguments.count;
        if (format.width > 32) results()[at] = unsigned(bits >> 32), at += arguments.count;
      });
    });
  }

  /// `raise_bin(bin, size)` is called for each input that has an error.
  template <class RaiseBin> OPCLOCK_INLINE Findings compare_results(unsigned block, unsigned blocks, RaiseBin raise_bin) {
    Findings findings;
    Example& example = buffer.header.example;
    each_input(block, blocks, [&](unsigned at, unsigned index, unsigned bin) {
      // Loaded ahead of the reference, which hides the wait.
      const unsigned first_word = at < arguments.count ? results()[at] : 0;
      auto result = evaluate();
      if (at >= arguments.count) return;
      const bool shows = arguments.task == Task::show && index == arguments.shown;
      if (shows) each_operand_part([&](Bits bits, Format, unsigned part) { example.operands[part] = bits; });

      bool flags[counters] = {};
      unsigned parts = 0;
      each_part<split>(result, parts, [&](Bits expected, Format expected_format, unsigned part) {
        const Format format = arguments.results[part];
        Bits got = part == 0 ? first_word : results()[at];
        at += arguments.count;
        if (format.width > 32) got |= Bits(results()[at]) << 32, at += arguments.count;
        if (shows) example.got[part] = got, example.expected[part] = expected;

        const Difference found = difference(got, format, expected, expected_format);
        flags[differing] |= found.differs;
        flags[nan_mismatches] |= found.nan_mismatch;
        flags[infinity_mismatches] |= found.infinity_mismatch;
        flags[zero_sign_mismatches] |= found.zero_sign_mismatch;
        if (!found.has_error) return;
        raise_bin(bin, upper_half(found.ulp) + 1);
        if (found.absolute == 0) return;
        findings.offer(worst_ulp, upper_half(found.ulp) + 1, index);
        findings.offer(worst_absolute, upper_half(found.absolute) + 1, index);
        findings.offer(worst_relative, upper_half(found.relative) + 1, index);
      });
      findings.offer(first_difference, flags[differing], index);
      Indexes<counters>::each([&](unsigned counter) { findings.counts[counter] += flags[counter]; });
    });
    return findings;
  }
};

}  // namespace opclock::accuracy

#endif
