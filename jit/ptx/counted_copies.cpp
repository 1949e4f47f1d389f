#include "jit/ptx/counted_copies.hpp"

#include <cstddef>
#include <format>

#include "jit/ptx/statements.hpp"

namespace opclock {
namespace {

/// PTX that leaves the copy's size in %o_size.
std::string size_of(const Statement& copy, const GlobalData& data) {
  if (!copy.opcode.contains(".tensor")) return std::format("mov.u32 %o_size, {};\n", copy.operands[2]);
  // The map and the coordinates are in one pair of brackets.
  const std::string_view tensor = copy.operands[copy.operands[0].contains('{') ? 0 : 1];
  std::string text = "mov.u32 %o_size, 0;\n";
  for (const std::string& map : data.tensor_maps) {
    text += std::format("cvta.global.u64 %o_wide, {};\nsetp.eq.u64 %o_test, %o_wide, {};\n", map,
                        tensor.substr(1, tensor.find(',') - 1));
    text += std::format("@%o_test ld.global.u32 %o_size, [{}{}+{}];\n", tiling_prefix, map,
                        offsetof(protocol::Tiling, tile_bytes));
  }
  return text;
}

std::optional<std::string> counted(const Statement& copy, const GlobalData& data) {
  const std::size_t least_operands = copy.opcode.contains(".tensor") ? 2 : 3;
  if (!copy.opcode.contains("async.bulk") || copy.opcode.contains("prefetch") || copy.operands.size() < least_operands)
    return std::nullopt;
  return std::format(
      "{}\n{{\n.reg .b32 %o_size;\n.reg .b64 %o_wide;\n{}cvt.u64.u32 %o_wide, %o_size;\n"
      "{} red.global.add.u64 [%o_buffer+{}], %o_wide;\n}}",
      copy.text, size_of(copy, data), copy.guard, offsetof(protocol::Buffer, copied_bytes));
}

}  // namespace

PtxModule with_counted_copies(PtxModule module, const GlobalData& data) {
  for (Piece& piece : module.evaluation) {
    if (piece.kind == Piece::Kind::text)
      piece.value.name = rewrite(piece.value.name, [&](const Statement& one) { return counted(one, data); });
  }
  return module;
}

}  // namespace opclock
