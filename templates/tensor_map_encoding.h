// Encodes a tensor map: in the GPU worker, and in a stand-alone file.
#ifndef OPCLOCK_TENSOR_MAP_ENCODING_H
#define OPCLOCK_TENSOR_MAP_ENCODING_H

#include <cuda.h>
#include <cudaTypedefs.h>

#ifndef OPCLOCK_PROTOCOL_H
#include "protocol.h"
#endif

// NOLINTBEGIN(modernize-avoid-c-arrays): the driver takes them.
namespace opclock::protocol {

inline CUtensorMapDataType data_type(const Tiling& tiling) {
  switch (static_cast<WordType>(tiling.element_type)) {
    case WordType::s32: return CU_TENSOR_MAP_DATA_TYPE_INT32;
    case WordType::s64: return CU_TENSOR_MAP_DATA_TYPE_INT64;
    case WordType::f16: return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    case WordType::bf16: return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    case WordType::f32: return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    case WordType::f64: return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
    default: break;
  }
  if (tiling.element_bytes <= 2) return tiling.element_bytes == 1 ? CU_TENSOR_MAP_DATA_TYPE_UINT8 : CU_TENSOR_MAP_DATA_TYPE_UINT16;
  return tiling.element_bytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32 : CU_TENSOR_MAP_DATA_TYPE_UINT64;
}

inline CUresult encode(PFN_cuTensorMapEncodeTiled_v12000 encode_tiled, const Tiling& tiling, CUtensorMap& map) {
  constexpr unsigned max_rank = 5;
  if (tiling.rank > max_rank) return CUDA_ERROR_INVALID_VALUE;
  const cuuint32_t steps[max_rank]{1, 1, 1, 1, 1};
  cuuint64_t extents[max_rank]{};
  cuuint64_t strides[max_rank]{};
  for (unsigned at = 0; at < tiling.rank; ++at) {
    extents[at] = tiling.extents[at];
    strides[at] = extents[at] * (at == 0 ? tiling.element_bytes : strides[at - 1]);
  }
  // The enumerators for 0, 32, 64 and 128 bytes are 0 to 3.
  const auto swizzle = static_cast<CUtensorMapSwizzle>(tiling.swizzle_bytes == 128 ? 3 : tiling.swizzle_bytes / 32);
  return encode_tiled(&map, data_type(tiling), tiling.rank, const_cast<void*>(tiling.array), extents, strides, tiling.tile, steps,
                      CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
}

}  // namespace opclock::protocol
// NOLINTEND(modernize-avoid-c-arrays)

#endif
