#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "jit/source/names.hpp"

namespace opclock {

/// The macros of flags and sweeps, by name.
using Macros = std::map<std::string, std::string, std::less<>>;

/// Gives headers the request's macros as if they were defined before all of them, but hides each from a header that
/// has its own use for the name, as in `template <int N>`. A macro is defined only when a header reads it, so what is
/// parsed holds for any value of the others.
class HeaderMacros {
 public:
  enum class Reader : std::uint8_t {
    /// It reads only what its `#if` lines test.
    toolkit,
    /// It also reads what it uses and does not declare.
    project,
    /// It reads all that it mentions.
    prelude,
  };
  /// The lines to put around a header.
  struct Frame {
    std::string before;
    std::string after;
  };

  explicit HeaderMacros(Macros macros) : macros_(std::move(macros)) {}

  [[nodiscard]] const Macros& all() const { return macros_; }
  [[nodiscard]] const Names& read() const { return read_; }

  /// Headers must come in the order that the compiler opens them in.
  Frame frame(std::string_view text, Reader reader);

  /// From here on the source has defined them all itself.
  void leave_to_source() { source_defines_ = true; }

 private:
  void define(const std::string& name, Names& defined, Frame& frame);

  Macros macros_;
  Names read_;
  Names hidden_;
  /// Those that a header may have given another value, which hiding would lose.
  Names redefined_;
  bool source_defines_ = false;
};

}  // namespace opclock
