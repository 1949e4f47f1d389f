#include "jit/gpu/launch_setup.hpp"

#include <algorithm>

#include "jit/ptx/global_data.hpp"
#include "templates/tensor_map_encoding.h"

namespace opclock {
namespace {

constexpr unsigned largest_portable_cluster = 8;

struct Variable {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
};

Variable variable(const Driver& driver, CUmodule module, const std::string& name) {
  Variable found;
  driver.check(driver.ModuleGetGlobal(&found.address, &found.bytes, module, name.c_str()), "finding " + name);
  return found;
}

void encode_tensor_map(const Driver& driver, CUmodule module, const std::string& name) {
  protocol::Tiling tiling{};
  const Variable described = variable(driver, module, std::string(tiling_prefix) + name);
  driver.check(driver.MemcpyDtoH(&tiling, described.address, sizeof tiling), "reading the tensor map " + name);
  CUtensorMap map;
  driver.check(protocol::encode(driver.TensorMapEncodeTiled, tiling, map), "encoding the tensor map " + name);
  driver.check(driver.MemcpyHtoD(variable(driver, module, name).address, &map, sizeof map), "storing a tensor map");
}

void place_arrays(const Driver& driver, CUmodule module, const Launch& launch, CUdeviceptr buffer) {
  std::vector<CUdeviceptr> addresses;
  for (const auto& [offset, source] : launch.arrays) {
    addresses.push_back(buffer + offset);
    if (source.empty()) continue;
    const Variable from = variable(driver, module, source);
    driver.check(driver.MemcpyDtoD(addresses.back(), from.address, from.bytes), "copying " + source);
  }
  driver.check(driver.MemcpyHtoD(variable(driver, module, std::string(array_table)).address, addresses.data(),
                                 addresses.size() * sizeof(CUdeviceptr)),
               "placing the arrays");
}

unsigned blocks_at_once(const Driver& driver, CUfunction kernel, const Launch& launch, unsigned sm_count) {
  int count = 0;
  if (launch.cluster == 1) {
    driver.check(driver.OccupancyMaxActiveBlocksPerMultiprocessor(&count, kernel, static_cast<int>(launch.threads),
                                                                  launch.shared_bytes),
                 "counting the blocks that fit");
    return static_cast<unsigned>(count) * sm_count;
  }
  CUlaunchAttribute cluster{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value{.clusterDim{launch.cluster, 1, 1}}};
  const CUlaunchConfig config{launch.cluster, 1, 1, launch.threads, 1, 1, launch.shared_bytes, nullptr, &cluster, 1};
  driver.check(driver.OccupancyMaxActiveClusters(&count, kernel, &config), "counting the clusters that fit");
  return static_cast<unsigned>(count) * launch.cluster;
}

}  // namespace

unsigned set_up_launch(const Driver& driver, CUmodule module, CUfunction kernel, const Launch& launch,
                       CUdeviceptr buffer, unsigned sm_count) {
  if (launch.shared_bytes > 0) {
    driver.check(driver.FuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                         static_cast<int>(launch.shared_bytes)),
                 "asking for shared memory");
  }
  if (launch.cluster > largest_portable_cluster) {
    driver.check(driver.FuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1),
                 "asking for a large cluster");
  }
  for (const std::string& name : launch.tensor_maps) encode_tensor_map(driver, module, name);
  if (!launch.arrays.empty()) place_arrays(driver, module, launch, buffer);
  if (!launch.fills_gpu) return launch.blocks;
  // If not even one fits, the launch says why.
  return std::clamp(blocks_at_once(driver, kernel, launch, sm_count), launch.cluster, launch.blocks);
}

}  // namespace opclock
