#include "jit/sass/matrix_shape.hpp"

#include <algorithm>
#include <charconv>

namespace opclock {
namespace {

/// Reads a number of at most `digits`, and an x after it.
unsigned take_number(std::string_view& text, std::size_t digits) {
  const std::string_view start = text.substr(0, digits);
  unsigned number = 0;
  text.remove_prefix(static_cast<std::size_t>(std::from_chars(start.begin(), start.end(), number).ptr - start.begin()));
  if (text.starts_with('x')) text.remove_prefix(1);
  return number;
}

}  // namespace

MatrixShape matrix_shape(const Instruction& instruction) {
  std::string_view text = instruction.modifiers;
  text.remove_prefix(std::min(text.find_first_of("168"), text.size()));
  const bool is_spaced = text.substr(0, text.find('.')).contains('x');
  const unsigned m = take_number(text, text.starts_with('8') ? 1 : 2);
  const unsigned n = take_number(text, is_spaced ? 3 : 1);
  return {m, n, take_number(text, 3)};
}

}  // namespace opclock
