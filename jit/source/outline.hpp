#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "jit/source/tokens.hpp"

namespace opclock {

/// The `#define` lines of some headers, whichever branch of an `#if` they are in. It holds views of their text.
class MacroTable {
 public:
  void add_header(std::string_view text);
  void add(std::string_view name, std::string_view body) { bodies_.emplace(name, body); }

  [[nodiscard]] bool is_macro(std::string_view name) const { return bodies_.contains(name); }
  /// Whether `name` is `token`, or a macro that may expand to hold it.
  [[nodiscard]] bool yields(std::string_view name, std::string_view token) const;

 private:
  std::multimap<std::string_view, std::string_view> bodies_;
  mutable std::map<std::pair<std::string_view, std::string_view>, bool> known_;
};

/// The declarations of a header outside its functions, as far as the tokens show them without preprocessing.
struct Outline {
  struct Item {
    enum class Kind : std::uint8_t { function, type, other };
    Kind kind = Kind::other;
    std::string_view name;
    /// The class that it is a member of.
    std::optional<std::size_t> parent;

    // Indexes of tokens, in ascending order but for those that are 0 because the item has no such part.
    std::size_t first = 0;
    std::size_t after_template = 0;
    /// A function's `(` and `)`.
    std::size_t parameters = 0;
    std::size_t parameters_end = 0;
    /// The `:` before a constructor's initialisers or a class's bases.
    std::size_t colon = 0;
    /// The `{` and `}` of a function or a class.
    std::size_t body = 0;
    std::size_t body_end = 0;
    std::size_t last = 0;
  };

  /// Without the directives.
  Tokens tokens;
  /// A class comes before its members.
  std::vector<Item> items;
};

Outline outline_of(std::string_view text, const MacroTable& macros);

}  // namespace opclock
