#pragma once

#include <cuda.h>

#include <span>
#include <string_view>

/// What a launch does in place of running `cubin`: the fault that a word in it asks for, or plausible readings.
/// `damaged` belongs to the context, and once set spoils every reading.
CUresult run_fake_kernel(std::string_view cubin, std::string_view kernel, unsigned blocks, unsigned threads,
                         std::span<char> buffer, const void* arguments, bool& damaged);
