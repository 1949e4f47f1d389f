#include "jit/measure/values.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <format>

namespace opclock {
namespace {

__extension__ using Bits = unsigned __int128;
__extension__ using SignedBits = __int128;

std::string leaf_text(const protocol::Leaf& leaf) {
  using protocol::LeafKind;
  const unsigned bytes = std::clamp<unsigned>(leaf.bytes, 1, sizeof(Bits));
  Bits bits = 0;
  std::memcpy(&bits, leaf.words, bytes);
  const unsigned unused = 8 * (static_cast<unsigned>(sizeof(Bits)) - bytes);
  switch (leaf.kind) {
    case LeafKind::boolean:
      return bits != 0 ? "true" : "false";
    case LeafKind::signed_integer:
      return std::format("{}", static_cast<SignedBits>(bits << unused) >> unused);
    case LeafKind::unsigned_integer:
      return std::format("{}", bits);
    case LeafKind::floating:
      return bytes == sizeof(double) ? std::format("{}", std::bit_cast<double>(static_cast<std::uint64_t>(bits)))
                                     : std::format("{}", std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
    default:
      return std::format("{:#0{}x}", bits, 2 + 2 * bytes);
  }
}

}  // namespace

std::string value_text(std::span<const protocol::Leaf> leaves, unsigned operand) {
  std::string text;
  unsigned count = 0;
  for (const protocol::Leaf& leaf : leaves) {
    if (leaf.kind != protocol::LeafKind::none && leaf.operand == operand)
      text += (count++ == 0 ? "" : ", ") + leaf_text(leaf);
  }
  return count > 1 ? "{" + text + "}" : text;
}

bool has_leaf(std::span<const protocol::Leaf> leaves, unsigned operand, protocol::LeafKind kind) {
  return std::ranges::any_of(leaves,
                             [&](const protocol::Leaf& leaf) { return leaf.kind == kind && leaf.operand == operand; });
}

}  // namespace opclock
