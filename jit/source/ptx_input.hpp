#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jit/source/ptx_text.hpp"

namespace opclock {

/// The PTX in a request's prelude, or in one of its files.
struct PtxInput {
  std::string field;
  std::shared_ptr<const std::string> text;
  /// Views of `text`.
  std::vector<PtxItem> items;

  [[nodiscard]] int line_at(std::size_t offset) const;
};

/// Takes the PTX out of a prelude, and leaves blanks in its place.
PtxInput take_ptx(std::string& prelude);

/// A function's parameter or result, or an argument that is declared for a call.
struct PtxParameter {
  std::string_view name;
  /// ".f32"
  std::string_view type;
  std::size_t bytes = 0;
  bool is_register = false;
  bool is_array = false;
};

/// 4 for ".f32", and 0 for what is no type.
std::size_t ptx_type_bytes(std::string_view type);

/// Reads the words of `.param .align 8 .b8 name[16]`.
PtxParameter ptx_parameter(std::span<const std::string_view> words);

struct PtxSignature {
  std::vector<PtxParameter> results;
  std::vector<PtxParameter> parameters;
};
PtxSignature signature_of(const PtxItem& function);

/// A C++ declaration of a function, on one line. Where the PTX does not say that a value is a float, the instructions
/// that use it do.
std::string prototype_of(const PtxItem& function);

}  // namespace opclock
