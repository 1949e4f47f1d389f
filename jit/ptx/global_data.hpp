#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "jit/ptx/module.hpp"

namespace opclock {

/// The `__constant__` table from which a kernel with movable arrays takes their addresses.
inline constexpr std::string_view array_table = "opclock_arrays";
/// With a tensor map's name after it, the variable that describes that map.
inline constexpr std::string_view tiling_prefix = "opclock_tiling_";

struct GlobalArray {
  std::string name;
  std::uint64_t bytes = 0;
  bool is_initialised = false;
};

/// A module's `__device__` variables.
struct GlobalData {
  /// Those that its code names.
  std::vector<GlobalArray> arrays;
  std::vector<std::string> tensor_maps;
  /// There are arrays, and nothing but the code holds their addresses.
  bool is_movable = false;

  [[nodiscard]] std::uint64_t bytes() const;
};

GlobalData global_data(const PtxModule& module);

/// The module with the address of each array taken from `array_table`, which costs what ptxas's own table does. An
/// array that has an initialiser stays, to be copied from.
PtxModule with_movable_arrays(PtxModule module, const GlobalData& data);

}  // namespace opclock
