#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "jit/ptx/module.hpp"

namespace opclock {

/// An instruction or a declaration. Its parts point into the text that it was read from.
struct Statement {
  /// From the guard to the semicolon.
  std::string_view text;
  /// "@!p", or empty.
  std::string_view guard;
  /// With its qualifiers: "ld.global.u32". A declaration's is its first word: ".global".
  std::string_view opcode;
  std::vector<std::string_view> operands;
};

/// Reads PTX without comments. Labels and the braces of scopes are passed over.
std::vector<Statement> statements_of(std::string_view ptx);
std::vector<Statement> statements_of(const Pieces& pieces);

/// The text with each statement that `replace` has something for replaced.
std::string rewrite(std::string_view ptx, const std::function<std::optional<std::string>(const Statement&)>& replace);

/// The names in a text: of registers, variables and labels, and the parts of opcodes.
std::vector<std::string_view> names_in(std::string_view text);
std::string renamed(std::string_view text, const std::map<std::string_view, std::string_view>& new_names);
/// The names that begin with %.
std::set<std::string> registers_in(std::string_view text);

}  // namespace opclock
