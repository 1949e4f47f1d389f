#pragma once

#include <span>
#include <string>

#include "templates/protocol.h"

namespace opclock {

/// An operand or the result as a user would write it: "1.5", or "{1, 2}" if it has several parts. Empty if it has none.
std::string value_text(std::span<const protocol::Leaf> leaves, unsigned operand);

bool has_leaf(std::span<const protocol::Leaf> leaves, unsigned operand, protocol::LeafKind kind);

}  // namespace opclock
