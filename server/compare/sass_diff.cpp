#include "server/compare/sass_diff.hpp"

#include <algorithm>
#include <cstdint>
#include <set>
#include <span>
#include <unordered_map>

#include "server/compare/text.hpp"

namespace opclock {
namespace {

using Op = Hunk::Op;
using Lines = std::span<const std::string>;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_word(char c) { return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

/// Whether a word's letters, when a number follows, name a register or a label. After a dot they are a modifier.
bool is_numbered(std::string_view letters, bool after_dot) {
  if (after_dot) return letters == "L" || letters == "L_x_";
  return letters == "R" || letters == "UR" || letters == "P" || letters == "UP" || letters == "B";
}

/// Returns the line without its numbering and its reuse flags, and appends the numbered names to `names`.
std::string strip_numbers(std::string_view line, std::vector<std::string_view>& names) {
  std::string shape;
  for (std::size_t start = 0; start < line.size();) {
    std::size_t end = start;
    while (end < line.size() && is_word(line[end])) ++end;
    const std::string_view word = line.substr(start, std::max<std::size_t>(end - start, 1));
    std::string_view letters = word;
    while (!letters.empty() && is_digit(letters.back())) letters.remove_suffix(1);
    const bool after_dot = start > 0 && line[start - 1] == '.';
    if (after_dot && word == "reuse") {
      shape.pop_back();
    } else if (letters.size() < word.size() && is_numbered(letters, after_dot)) {
      shape += letters;
      names.push_back(word);
    } else {
      shape += word;
    }
    start += word.size();
  }
  return shape;
}

/// Whether the first operand is a register that the instruction overwrites whatever happens.
bool overwrites_first(std::string_view shape) {
  const std::size_t space = shape.find(' ');
  if (shape.starts_with('@') || space == std::string_view::npos) return false;
  const std::string_view operands = shape.substr(space + 1);
  return std::ranges::any_of(std::initializer_list<std::string_view>{"R,", "UR,", "P,", "UP,"},
                             [operands](std::string_view start) { return operands.starts_with(start); });
}

void append(std::vector<Hunk>& hunks, Op op, std::size_t lines) {
  if (lines == 0) return;
  if (hunks.empty() || hunks.back().op != op) hunks.push_back({op, 0});
  hunks.back().lines += lines;
}

/// The longest common subsequence, by the bit-parallel method of Crochemore and others: 64 cells a step, however much
/// the listings differ. It works from their ends, so that the trace through its table runs forwards.
void append_shortest_diff(std::vector<Hunk>& hunks, Lines left, Lines right) {
  using Bits = std::vector<std::uint64_t>;
  const std::size_t words = left.size() / 64 + 1;
  std::unordered_map<std::string_view, Bits> places;
  for (std::size_t bit = 0; bit < left.size(); ++bit) {
    places.try_emplace(left[left.size() - 1 - bit], words).first->second[bit / 64] |= 1ULL << bit % 64;
  }
  // Bit i of row j is set if the last i + 1 lines on the left share no more with the last j on the right than i do.
  const Bits nowhere(words);
  Bits rows((right.size() + 1) * words, ~0ULL);
  for (std::size_t j = 0; j < right.size(); ++j) {
    const auto found = places.find(right[right.size() - 1 - j]);
    const std::uint64_t* match = (found == places.end() ? nowhere : found->second).data();
    std::uint64_t* row = &rows[j * words];
    unsigned __int128 sum = 0;
    for (std::size_t w = 0; w < words; ++w) {
      sum = (sum >> 64) + row[w] + (row[w] & match[w]);
      row[words + w] = static_cast<std::uint64_t>(sum) | (row[w] & ~match[w]);
    }
  }
  for (std::size_t i = left.size(), j = right.size(); i > 0 || j > 0;) {
    Op op = Op::added;
    if (i > 0 && j > 0 && left[left.size() - i] == right[right.size() - j]) {
      op = Op::same;
    } else if (i > 0 && (rows[j * words + (i - 1) / 64] >> (i - 1) % 64 & 1)) {
      op = Op::removed;
    }
    append(hunks, op, 1);
    i -= op != Op::added;
    j -= op != Op::removed;
  }
}

/// Listings whose table would take over 32 MB are compared half by half: still a true diff, if not the shortest.
void append_diff(std::vector<Hunk>& hunks, Lines left, Lines right) {
  const std::size_t common = std::ranges::mismatch(left, right).in1 - left.begin();
  append(hunks, Op::same, common);
  left = left.subspan(common);
  right = right.subspan(common);
  if (std::max(left.size(), right.size()) <= 16'384) return append_shortest_diff(hunks, left, right);
  append_diff(hunks, left.first(left.size() / 2), right.first(right.size() / 2));
  append_diff(hunks, left.subspan(left.size() / 2), right.subspan(right.size() / 2));
}

}  // namespace

std::size_t lines_before_subroutines(std::span<const std::string_view> lines) {
  std::set<std::string_view> called;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const std::string_view line = lines[at];
    if (line.contains("CALL.")) called.insert(line.substr(line.rfind(' ') + 1));
    if (line.ends_with(':') && called.contains(line.substr(0, line.size() - 1))) return at;
  }
  return lines.size();
}

NormalSass::NormalSass(std::string_view text) {
  std::unordered_map<std::string_view, int> register_of;
  std::unordered_map<std::string_view, int> value_of;
  std::vector<std::string_view> names;
  const auto lines = lines_of(text);
  own_lines_ = lines_before_subroutines(lines);
  for (const std::string_view line : lines) {
    names.clear();
    lines_.push_back(strip_numbers(line, names));
    // The sources are read before the result is written.
    const bool overwrites = !names.empty() && overwrites_first(lines_.back());
    if (overwrites) std::ranges::rotate(names, names.begin() + 1);
    for (const std::string_view& name : names) {
      const int fresh = static_cast<int>(values_.size());
      if (overwrites && &name == &names.back()) value_of.erase(name);
      registers_.push_back(register_of.try_emplace(name, fresh).first->second);
      values_.push_back(value_of.try_emplace(name, fresh).first->second);
    }
  }
}

// Either numbering shows it: values survive a different reuse of registers, and registers survive the unnamed upper
// halves of wide operands.
bool NormalSass::same_code(const NormalSass& other) const {
  return lines_ == other.lines_ && (registers_ == other.registers_ || values_ == other.values_);
}

std::vector<Hunk> NormalSass::diff_to(const NormalSass& other) const {
  std::vector<Hunk> hunks;
  append_diff(hunks, Lines(lines_).first(own_lines_), Lines(other.lines_).first(other.own_lines_));
  append_diff(hunks, Lines(lines_).subspan(own_lines_), Lines(other.lines_).subspan(other.own_lines_));
  return hunks;
}

}  // namespace opclock
