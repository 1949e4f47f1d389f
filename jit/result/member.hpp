#pragma once

#include <string_view>

namespace opclock::result {

enum class Presence {
  always,
  /// Always written, but runs that an earlier release stored lack it.
  newer,
  /// Left out of a run's summary.
  bulk,
  /// Left out, and not null, while it has no value.
  when_set,
};

/// What the API's schema says of a member, beyond its name and type.
struct About {
  std::string_view text;
  /// For a string: every value that it can have, with spaces between.
  std::string_view words;
  Presence presence = Presence::always;
};

/// Members are told apart, and kept in order, by the line that declares them.
template <int>
struct Line {};
constexpr int max_line = 400;

/// A name that is a keyword of C++ is declared with an underscore after it.
constexpr std::string_view json_name(std::string_view name) { return name.substr(0, name.find_last_not_of('_') + 1); }

}  // namespace opclock::result

/// `double OPCLOCK_MEMBER(cycles, "...");` declares the member `cycles` of an aggregate, and makes it known to the JSON
/// and the schema. What follows the name initialises an About.
#define OPCLOCK_MEMBER(name, ...)                                     \
  name{};                                                             \
  static void visit(Line<__LINE__>, const auto& self, auto visitor) { \
    visitor(json_name(#name), self.name, About{__VA_ARGS__});         \
  }                                                                   \
  static_assert(__LINE__ < max_line)
