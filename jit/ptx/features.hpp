#pragma once

#include <string>

#include "jit/ptx/global_data.hpp"

namespace opclock {

/// What a module's PTX says of the launch that it needs, and of the work that it leaves in flight.
struct Features {
  /// It waits for all of a block or of a cluster.
  bool has_barrier = false;
  /// The most threads that a named barrier counts, and that an mbarrier is set up for; 0 if no constant says.
  unsigned barrier_threads = 0;
  unsigned mbarrier_threads = 0;
  bool uses_cluster = false;
  bool has_dynamic_shared = false;
  bool has_mbarrier = false;
  /// It arrives at an mbarrier, and waits for it by parity.
  bool waits_by_parity = false;
  bool has_wgmma = false;
  bool has_tcgen05 = false;
  bool has_async_copy = false;
  bool has_bulk_copy = false;
  bool has_bulk_group = false;
  /// It waits until asynchronous work is complete.
  bool awaits_completion = false;
  /// Why repeating the code would hang or fault. Empty if nothing says so.
  std::string unbalanced;
  GlobalData data;

  [[nodiscard]] bool is_asynchronous() const { return has_wgmma || has_async_copy || has_bulk_copy || has_mbarrier; }
  /// Its time, or its result, depends on the block's other warps.
  [[nodiscard]] bool meets_other_warps() const {
    return has_barrier || uses_cluster || has_mbarrier || has_wgmma || has_bulk_copy;
  }
};

Features features_of(const PtxModule& module);

}  // namespace opclock
