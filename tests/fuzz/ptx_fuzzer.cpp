// The front end's PTX, in which inline assembly can put any text. Whatever is read from it points within the module.

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "jit/ptx/module.hpp"

using namespace opclock;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr unsigned seed_operands = 3;
  const auto module = parse_module(std::string_view(reinterpret_cast<const char*>(data), size), seed_operands);
  if (!module) return 0;
  const auto check = [&](bool is_word, unsigned index) {
    if (index >= (is_word ? module->words.size() : module->results.size())) std::abort();
  };
  for (const Output& output : module->outputs) check(output.is_word, output.index);
  for (const Piece& piece : module->evaluation) {
    if (piece.kind == Piece::Kind::input || piece.kind == Piece::Kind::output)
      check(piece.kind == Piece::Kind::input, piece.index);
  }
  for (const Piece& piece : module->prepare) {
    if (piece.kind == Piece::Kind::output) check(true, piece.index);
  }
  return 0;
}
