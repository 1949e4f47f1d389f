"""The ways to time an expression and see its SASS without opclock. Each compiles one kernel and proves nothing."""

import ctypes
import shutil
import subprocess
import time
from pathlib import Path

from nvcc import NVCC

KERNEL = """
extern "C" __global__ void timed({type}* p, long long* cycles) {{
  {type} a = p[0], b = p[1];
  long long start = clock64();
  p[3] = {expr};
  *cycles = clock64() - start;
}}
"""

MAIN = """
#include <cstdio>
int main() {{
  {type}* p;
  long long *cycles, result = 0;
  cudaMalloc(&p, 64);
  cudaMalloc(&cycles, 8);
  timed<<<1, 32>>>(p, cycles);
  cudaError_t error = cudaMemcpy(&result, cycles, 8, cudaMemcpyDeviceToHost);
  std::printf("%lld\\n", result);
  return error;
}}
"""


class Stopwatch:
    """Milliseconds by stage."""

    def __init__(self):
        self.stages = {}
        self.last = time.perf_counter()

    def lap(self, stage):
        now = time.perf_counter()
        self.stages[stage] = 1000 * (now - self.last)
        self.last = now

    def result(self):
        return self.stages | {"total": sum(self.stages.values())}


def checked(status):
    if status != 0:
        raise RuntimeError(f"a CUDA call failed with status {status}")


def tool(name):
    """From the toolkit whose nvcc works, or else from PATH."""
    if not NVCC:
        raise RuntimeError("this needs the CUDA 13 toolkit with nvcc")
    return Path(shutil.which(name, path=Path(NVCC).resolve().parent) or shutil.which(name) or name)


def run(*command):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


class OtherWays:
    """Without a GPU, both ways leave out the launch."""

    def __init__(self, folder, arch, has_gpu):
        self.folder, self.arch = Path(folder), arch
        self.nvrtc = ctypes.CDLL(str(tool("nvcc").parents[1] / "lib64/libnvrtc.so.13"))
        self.cuda = ctypes.CDLL("libcuda.so.1") if has_gpu else None
        if self.cuda:
            context, self.buffer = ctypes.c_void_p(), ctypes.c_void_p()
            checked(self.cuda.cuInit(0))
            checked(self.cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0))
            checked(self.cuda.cuCtxSetCurrent(context))
            checked(self.cuda.cuMemAlloc_v2(ctypes.byref(self.buffer), ctypes.c_size_t(4096)))
        self.warm_process({"expr": "a + b", "type": "float"})

    def nvcc(self, request):
        source, program = self.folder / "way.cu", self.folder / "way"
        source.write_text((KERNEL + MAIN).format(**request))
        watch = Stopwatch()
        run(tool("nvcc"), f"-arch={self.arch}", "-w", "-o", program, source)
        watch.lap("compile")
        if self.cuda:
            run(program)
            watch.lap("gpu")
        run(tool("cuobjdump"), "-sass", program)
        watch.lap("disassemble")
        return watch.result()

    def warm_process(self, request):
        watch = Stopwatch()
        cubin = self.compile(KERNEL.format(**request))
        watch.lap("compile")
        if self.cuda:
            self.launch(cubin)
            watch.lap("gpu")
        (self.folder / "way.cubin").write_bytes(cubin)
        run(tool("nvdisasm"), "-c", self.folder / "way.cubin")
        watch.lap("disassemble")
        return watch.result()

    def header_pass(self, includes, folders=()):
        """One NVRTC compile of nothing but these lines."""
        toolkit = tool("nvcc").parents[1] / "include"
        self.compile(includes, "-default-device", *(f"-I{folder}" for folder in (*folders, toolkit, toolkit / "cccl")))

    def compile(self, source, *flags):
        program, size = ctypes.c_void_p(), ctypes.c_size_t()
        words = [word.encode() for word in (f"-arch={self.arch}", "--no-cache", *flags)]
        options = (ctypes.c_char_p * len(words))(*words)
        checked(self.nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"way.cu", 0, None, None))
        checked(self.nvrtc.nvrtcCompileProgram(program, len(options), options))
        checked(self.nvrtc.nvrtcGetCUBINSize(program, ctypes.byref(size)))
        cubin = ctypes.create_string_buffer(size.value)
        checked(self.nvrtc.nvrtcGetCUBIN(program, cubin))
        checked(self.nvrtc.nvrtcDestroyProgram(ctypes.byref(program)))
        return cubin.raw

    def launch(self, cubin):
        module, kernel, cycles = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_longlong()
        checked(self.cuda.cuModuleLoadData(ctypes.byref(module), cubin))
        checked(self.cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"timed"))
        parameters = (ctypes.c_void_p * 2)(ctypes.addressof(self.buffer), ctypes.addressof(self.buffer))
        checked(self.cuda.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, None, parameters, None))
        checked(self.cuda.cuMemcpyDtoH_v2(ctypes.byref(cycles), self.buffer, ctypes.c_size_t(8)))
        checked(self.cuda.cuModuleUnload(module))
