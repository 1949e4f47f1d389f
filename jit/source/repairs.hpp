#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jit/source/outline.hpp"

namespace opclock {

/// A change that lets NVRTC compile a header which was written for nvcc. It never changes what device code means: that
/// either compiles as it would have, or fails.
struct Repair {
  enum class Kind : std::uint8_t {
    /// The header `name`, which nvcc would have included, comes before all others.
    include,
    /// A function's body becomes a call of `opclock_host_code<N>`, where N counts the repairs. Nothing defines that.
    body,
    /// A class loses its definition.
    members,
    /// A function is left out.
    function,
    /// So is any other declaration.
    declaration,
  };
  Kind kind = Kind::include;
  std::string name;
  std::string path;
  /// The bytes that go, in the text as earlier repairs left it.
  std::size_t begin = 0;
  std::size_t end = 0;
  /// The error that it answers, as the log had it.
  std::string cause;
};
using Repairs = std::vector<Repair>;

/// A header with its repairs made, or nothing if it has none. Every line keeps its number.
std::optional<std::string> repaired(std::string_view path, std::string_view text, std::span<const Repair> repairs);

/// A header whose kernels have empty bodies, or nothing if it has no kernels. They cannot be measured, and would be
/// compiled for every request.
std::optional<std::string> without_kernels(std::string_view text);

/// The text of each header that a compile opened, by its normal path.
using OpenedHeaders = std::map<std::string, std::string_view, std::less<>>;

/// What to do about the errors that a log has in headers, after the `earlier` repairs.
Repairs find_repairs(std::string_view log, const OpenedHeaders& headers, const MacroTable& macros,
                     std::span<const Repair> earlier, bool is_cpp20);

/// The repair that left out what a compile has missed, going by its log or else its PTX. Null if there is none.
const Repair* missed_host_code(std::string_view ptx, std::string_view log, std::span<const Repair> repairs);

}  // namespace opclock
