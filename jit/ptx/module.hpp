#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "templates/protocol.h"

namespace opclock {

/// A bit for each operand.
using OperandMask = std::uint64_t;

inline OperandMask operand_bit(unsigned operand) { return OperandMask{1} << operand; }

/// A PTX register, or a literal. A predicate has 1 bit.
struct PtxValue {
  std::string name;
  unsigned bits = 32;
};

/// A part of an operand that has a register, or a pair, of its own.
struct Word {
  unsigned operand = 0;
  protocol::WordType type = protocol::WordType::bits32;
  /// Whether the evaluation's PTX names it.
  bool is_read = false;
  /// For a word of the thread's or block's index, its special register: "%tid.x".
  std::string special;
};

/// The size of the register that holds a word of this type in the user's code.
unsigned bits_of(protocol::WordType type);

/// How many general registers a value of that size takes.
inline unsigned registers_for(unsigned bits) { return bits / 64 + (bits > 1 ? 1 : 0); }

/// A word of the returned value, or of an operand after the evaluation.
struct Output {
  unsigned operand = 0;
  protocol::WordType type = protocol::WordType::bits32;
  /// Whether `index` is that of an operand's word, unchanged. Otherwise it is that of a result.
  bool is_word = false;
  unsigned index = 0;
};

/// Some lines of PTX, or a place among them that the kernel's writer fills.
struct Piece {
  enum class Kind : std::uint8_t { text, location, input, output, runs_setup, barrier, random };
  Kind kind = Kind::text;
  /// The lines; or the register that takes an input, or that holds an output or random bits.
  PtxValue value;
  /// The input's word. The output's result, or in `prepare` its word.
  unsigned index = 0;
};
using Pieces = std::vector<Piece>;

/// The front end's PTX, cut into parts that can be pasted into any kernel.
struct PtxModule {
  /// The `.version`, `.target` and `.address_size` lines.
  std::string target;
  /// The data and the functions.
  Pieces head;
  /// What the `.loc` lines refer to.
  std::string debug;
  /// The evaluation's local memory, which all copies share.
  std::string frame;
  /// The setup and the initialisers.
  Pieces prepare;
  Pieces evaluation;

  std::vector<Word> words;
  /// The size of each register in which the evaluation leaves something new.
  std::vector<unsigned> results;
  std::vector<Output> outputs;
  OperandMask constants = 0;
  /// The results that a wgmma leaves in its accumulators.
  std::vector<unsigned> accumulators;

  /// The words of an operand, and its outputs or those of `protocol::result_index`, in order.
  [[nodiscard]] std::vector<unsigned> words_of(unsigned operand) const;
  [[nodiscard]] std::vector<Output> outputs_of(unsigned operand) const;
};

/// The thread's and block's indexes become the words of one more operand, which is constant.
/// Nothing if the evaluation has no end, as when it always traps.
std::optional<PtxModule> parse_module(std::string_view ptx, unsigned operands);

}  // namespace opclock
