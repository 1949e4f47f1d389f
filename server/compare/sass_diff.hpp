#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace opclock {

/// So many lines are in both listings, only in the first, or only in the second.
struct Hunk {
  enum class Op { same, removed, added };
  Op op = Op::same;
  std::size_t lines = 0;
};

/// How many of a listing's lines come before the first subroutine that it calls.
std::size_t lines_before_subroutines(std::span<const std::string_view> lines);

/// A listing, read once so that it can be compared with many, whatever numbers its registers and labels were given.
class NormalSass {
 public:
  explicit NormalSass(std::string_view text);

  /// The same instructions in the same order, passing values in the same way.
  [[nodiscard]] bool same_code(const NormalSass& other) const;
  /// The fewest lines to remove and add to get `other`. Lines that differ only in numbering count as the same,
  /// but none of the expression's own lines is paired with one of a subroutine.
  [[nodiscard]] std::vector<Hunk> diff_to(const NormalSass& other) const;

 private:
  /// The lines with the numbers taken out.
  std::vector<std::string> lines_;
  std::size_t own_lines_ = 0;
  /// Those numbers again, in order of first use: one for each register, and one for each value put in a register.
  std::vector<int> registers_;
  std::vector<int> values_;
};

}  // namespace opclock
