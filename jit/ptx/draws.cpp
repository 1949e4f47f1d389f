#include "jit/ptx/draws.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <ranges>
#include <set>

#include "jit/ptx/statements.hpp"

namespace opclock {
namespace {

/// A line of the initialisers, or one of their marks.
struct Line {
  Piece piece;
  std::set<std::string> writes;
  std::set<std::string> reads;
  bool is_arithmetic = true;
};

bool is_arithmetic(const Statement& statement) {
  static constexpr auto opcodes = std::to_array<std::string_view>(
      {"mov", "cvt", "cvta", "add", "sub", "mul", "mad", "fma", "div", "rem",  "neg",  "abs",  "min", "max",
       "and", "or",  "xor",  "not", "shl", "shr", "shf", "bfe", "bfi", "prmt", "setp", "selp", "brev"});
  return statement.guard.empty() &&
         std::ranges::contains(opcodes, statement.opcode.substr(0, statement.opcode.find('.')));
}

Line line_of(std::string_view text) {
  Line line{{Piece::Kind::text, {std::string(text) + '\n'}}};
  for (const Statement& statement : statements_of(text)) {
    if (statement.opcode.starts_with('.') || statement.operands.empty()) continue;
    line.is_arithmetic &= is_arithmetic(statement);
    for (std::size_t at = 0; at < statement.operands.size(); ++at) {
      const bool is_result = at == 0 && !statement.operands[0].starts_with('[');
      (is_result ? line.writes : line.reads).merge(registers_in(statement.operands[at]));
    }
  }
  return line;
}

class Slicer {
 public:
  explicit Slicer(const Pieces& prepare) {
    for (const Piece& piece : prepare) {
      if (piece.kind == Piece::Kind::output) lines_.push_back({piece, {}, {piece.value.name}});
      // The mark takes the place of the move that comes before it.
      if (piece.kind == Piece::Kind::random) writers_[piece.value.name] = {lines_.size()}, lines_.push_back({piece});
      if (piece.kind != Piece::Kind::text) continue;
      for (const auto text : std::views::split(piece.value.name, '\n')) {
        lines_.push_back(line_of(std::string_view(text)));
        for (const std::string& name : lines_.back().writes) writers_[name].push_back(lines_.size() - 1);
      }
    }
  }

  [[nodiscard]] const std::vector<Line>& lines() const { return lines_; }

  /// The lines that one needs, with itself. Empty unless they are arithmetic on random bits.
  [[nodiscard]] std::set<std::size_t> slice(std::size_t last) const {
    std::set<std::size_t> needed{last};
    bool is_random = false;
    for (std::vector pending{last}; !pending.empty();) {
      const Line& line = lines_[pending.back()];
      pending.pop_back();
      if (!line.is_arithmetic) return {};
      is_random |= line.piece.kind == Piece::Kind::random;
      for (const std::string& name : line.reads) {
        const auto writers = writers_.find(name);
        if (writers == writers_.end()) continue;
        if (writers->second.size() != 1) return {};
        if (needed.insert(writers->second[0]).second) pending.push_back(writers->second[0]);
      }
    }
    return is_random ? needed : std::set<std::size_t>();
  }

 private:
  std::vector<Line> lines_;
  std::map<std::string, std::vector<std::size_t>> writers_;
};

}  // namespace

Pieces draws_of(const PtxModule& module, OperandMask operands) {
  if (operands == 0 || !std::ranges::contains(module.prepare, Piece::Kind::random, &Piece::kind)) return {};
  const Slicer slicer(module.prepare);
  const std::vector<Line>& lines = slicer.lines();
  std::set<std::size_t> needed;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const Piece& piece = lines[at].piece;
    if (piece.kind == Piece::Kind::output && module.words[piece.index].is_read &&
        (operands & operand_bit(module.words[piece.index].operand)) != 0)
      needed.merge(slicer.slice(at));
  }
  Pieces draws;
  for (std::size_t at = 0; at < lines.size() && !needed.empty(); ++at) {
    const std::string& text = lines[at].piece.value.name;
    if (needed.contains(at) || (text.starts_with(".reg") && text.contains('<'))) draws.push_back(lines[at].piece);
  }
  return draws;
}

}  // namespace opclock
