#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "jit/result/result.hpp"

namespace opclock::result {

template <typename T>
constexpr bool is_optional = false;
template <typename T>
constexpr bool is_optional<std::optional<T>> = true;

template <typename T>
constexpr bool is_vector = false;
template <typename T>
constexpr bool is_vector<std::vector<T>> = true;

template <typename T>
constexpr bool is_map = false;
template <typename T>
constexpr bool is_map<Map<T>> = true;

template <typename T, int line>
concept HasMemberAt = requires(const T& object) { T::visit(Line<line>(), object, nullptr); };

/// The lines that declare a member of T, and then zeros.
template <typename T>
constexpr auto member_lines = []<int... lines>(std::integer_sequence<int, lines...>) {
  std::array<int, max_line> found{(HasMemberAt<T, lines> ? lines : 0)...};
  std::ranges::fill(std::ranges::remove(found, 0), 0);
  return found;
}(std::make_integer_sequence<int, max_line>());

/// Calls `visitor(name, value, about)` for each member, in order.
template <typename T, std::size_t index = 0>
void for_each_member(const T& object, auto visitor) {
  if constexpr (constexpr int line = member_lines<T>[index]; line != 0) {
    T::visit(Line<line>(), object, visitor);
    for_each_member<T, index + 1>(object, visitor);
  }
}

// Errors belong to a lower layer. These bindings stop compiling when one of them gains a member.

void for_each_member(const Diagnostic& diagnostic, auto visitor) {
  const auto& [field, line, column, message] = diagnostic;
  visitor("field", field, About{});
  visitor("line", line, About{});
  visitor("column", column, About{});
  visitor("message", message, About{});
}

void for_each_member(const Error& error, auto visitor) {
  const auto& [code, message, diagnostics] = error;
  visitor("code", code, About{});
  visitor("message", message, About{});
  visitor("diagnostics", diagnostics, About{});
}

}  // namespace opclock::result
