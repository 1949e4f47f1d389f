#pragma once

#include <set>
#include <string>
#include <vector>

#include "jit/source/tokens.hpp"

namespace opclock {

using Names = std::set<std::string, std::less<>>;

/// What a prelude declares at its top level, as far as its tokens show.
struct PreludeNames {
  Names declared;
  std::vector<std::string> shared_variables;
};

PreludeNames prelude_names(const Tokens& prelude);

/// The names that `#define` lines among the tokens define.
Names macro_names(const Tokens& tokens);

/// The names that code may be using as values without declaring them. Keywords and what headers declare are among them.
Names undeclared_names(const Tokens& code);

/// The variables that the last statement declares, in code that returns nothing.
std::vector<std::string> last_declared_names(const Tokens& code);

/// Whether code is statements rather than one expression. A closing semicolon makes no difference.
bool is_statements(const Tokens& code);

}  // namespace opclock
