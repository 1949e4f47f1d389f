#include "jit/source/headers.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "jit/support/embedded.hpp"

namespace opclock {
namespace {

auto words(std::string_view text) {
  return std::views::split(text, ' ') | std::views::transform([](auto word) { return std::string_view(word); });
}

/// A header, and the names that call for it. A name that ends in * stands for all that begin so.
struct Trigger {
  std::string_view header;
  std::string_view names;
};

constexpr std::array<Trigger, 11> triggers{{
    {"cuda_fp16.h",
     "half half2 __half* __float2half* __floats2half* __float22half* __double2half __ushort_as_half __short_as_half "
     "__int2half* __uint2half*"},
    {"cuda_bf16.h",
     "nv_bfloat16* __nv_bfloat16* __bfloat16* __float2bfloat16* __floats2bfloat16* __float22bfloat16* "
     "__double2bfloat16 __ushort_as_bfloat16 __int2bfloat16*"},
    {"cuda_fp8.h", "__nv_fp8* __nv_cvt_*"},
    {"cuda_fp6.h", "__nv_fp6*"},
    {"cuda_fp4.h", "__nv_fp4*"},
    {"stdint.h",
     "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t intptr_t uintptr_t INT8_* INT16_* INT32_* "
     "INT64_* UINT8_* UINT16_* UINT32_* UINT64_* SIZE_MAX"},
    {"math.h", "std INFINITY NAN HUGE_VAL* M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI* M_1_PI M_2_PI M_2_SQRTPI M_SQRT*"},
    {"limits.h",
     "CHAR_BIT SCHAR_M* UCHAR_MAX SHRT_M* USHRT_MAX INT_MAX INT_MIN UINT_MAX LONG_M* ULONG_MAX LLONG_M* ULLONG_MAX "
     "FLT_* DBL_*"},
    {"algorithm", "std"},
    {"math_constants.h", "CUDART_*"},
    {"opclock_tensor_map.cuh", "OPCLOCK_TENSOR_MAP CUtensorMap"},
}};

std::vector<SourceFile> make_headers() {
  std::vector<SourceFile> files;
  for (const auto& [path, text] : embedded_files()) {
    const bool is_header = path.ends_with(".cuh") || path.ends_with(".h") || path.starts_with("templates/compat/");
    if (path.starts_with("templates/") && is_header)
      files.emplace_back(std::string(path.substr(path.rfind('/') + 1)), std::string(text));
  }
  const auto add = [&](std::string_view names, auto text_for) {
    for (const std::string_view name : words(names)) files.emplace_back(std::string(name), text_for(name));
  };
  add("cstdint cstddef stddef.h inttypes.h cinttypes", [](auto) { return "#include <stdint.h>\n"; });
  add("cmath cstring string.h cstdlib stdlib.h", [](auto) { return "#include <math.h>\n"; });
  add("climits cfloat float.h", [](auto) { return "#include <limits.h>\n"; });
  // NVRTC has what device code needs from these built in.
  add("cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h device_functions.h math_functions.h "
      "stdio.h cstdio assert.h cassert stdbool.h iostream",
      [](auto) { return "\n"; });
  add("array bit complex concepts functional limits numbers optional tuple type_traits utility",
      [](std::string_view name) {
        return std::format("#include <cuda/std/{}>\nnamespace std {{ using namespace ::cuda::std; }}\n", name);
      });
  return files;
}

}  // namespace

const std::vector<SourceFile>& built_in_headers() {
  static const std::vector<SourceFile> files = make_headers();
  return files;
}

std::vector<std::string> headers_needed(const Names& used, const Names& declared) {
  const auto is_used = [&](std::string_view pattern) {
    const bool is_prefix = pattern.ends_with('*');
    const std::string_view start = pattern.substr(0, pattern.size() - (is_prefix ? 1 : 0));
    for (auto name = used.lower_bound(start); name != used.end() && name->starts_with(start); ++name) {
      if ((is_prefix || *name == start) && !declared.contains(*name)) return true;
    }
    return false;
  };
  std::vector<std::string> headers;
  for (const auto& [header, names] : triggers) {
    if (std::ranges::any_of(words(names), is_used)) headers.emplace_back(header);
  }
  return headers;
}

}  // namespace opclock
