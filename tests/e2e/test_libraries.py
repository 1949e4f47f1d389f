"""The toolkit's libraries and CUTLASS, unedited."""

import os
import sys
import unittest
from pathlib import Path
from typing import Any

from header_case import HeaderCase, Run, opcodes

CUTLASS = Path(os.environ.get("CUTLASS_INCLUDE", Path(sys.prefix) / "include"))
CUB = "#include <cub/cub.cuh>"


class Toolkit(HeaderCase):
    def test_cub(self) -> None:
        for kind, work, threads in [
            ("WarpReduce<float>", "return Op(room).Sum(v[0]);", 32),
            ("WarpScan<float>", "Op(room).InclusiveSum(v[0], v[0]);", 32),
            ("WarpMergeSort<float, 2>", "Op(room).Sort(v, [](float x, float y) { return x < y; });", 32),
            ("BlockReduce<float, 128>", "float s = Op(room).Sum(v); __syncthreads(); return s;", 128),
            ("BlockScan<float, 128>", "Op(room).InclusiveSum(v, v); __syncthreads();", 128),
            ("BlockRadixSort<float, 128, 2>", "Op(room).Sort(v); __syncthreads();", 128),
        ]:
            with self.subTest(kind):
                prelude = f"{CUB}\nusing Op = cub::{kind};\n__shared__ Op::TempStorage room;"
                run = self.verified(work, args=["float v[2]"], prelude=prelude, threads=threads)
                self.assertRegex(run["sass"]["text"], "SHFL|LDS")

    def test_an_error_in_a_library_is_placed_on_the_line_that_uses_it(self) -> None:
        message = self.error("\ncub::WarpExchange<float, 2, 7>::TempStorage t; return a;", prelude=CUB)
        self.assertRegex(message, r"^expr:2:1: in cub/warp/\S+:\d+: ")

    def test_wmma(self) -> None:
        fragments = ["matrix_a, 16, 16, 16, half, row_major", "matrix_b, 16, 16, 16, half, col_major"]
        args = [f"const fragment<{kind}> {name}" for kind, name in zip(fragments, "ab", strict=True)]
        args.append("fragment<accumulator, 16, 16, 16, float> c")
        run = self.verified(
            "mma_sync(c, a, b, c);", args=args, prelude="#include <mma.h>\nusing namespace nvcuda::wmma;"
        )
        self.assertIn("HMMA", run["sass"]["text"])

    def test_curand(self) -> None:
        prelude = (
            "#include <curand_kernel.h>\ncurandState seeded() { curandState s; curand_init(1, 0, 0, &s); return s; }"
        )
        run = self.verified("curand_uniform(&state)", args=["curandState state = seeded()"], prelude=prelude)
        self.assertIn("I2F", run["sass"]["text"])

    def test_thrust_complex(self) -> None:
        fields = {"type": "thrust::complex<float>", "prelude": "#include <thrust/complex.h>"}
        self.assertCountEqual(opcodes(self.verified("a * b", **fields)), ["FMUL", "FMUL", "FFMA", "FFMA"])
        self.assertIn("MUFU.EX2", self.verified("thrust::exp(a) * thrust::abs(b)", **fields)["sass"]["text"])

    def test_cooperative_groups(self) -> None:
        prelude = "#include <cooperative_groups.h>\n#include <cooperative_groups/reduce.h>\nnamespace cg = cooperative_groups;"
        run = self.verified(
            "cg::reduce(cg::tiled_partition<32>(cg::this_thread_block()), a, cg::plus<float>())", prelude=prelude
        )
        self.assertIn("SHFL", run["sass"]["text"])

    def test_a_barrier_in_shared_memory(self) -> None:
        for declaration in ["__shared__ Barrier bar[1];", "static __shared__ alignas(16) Barrier bar[2], other;"]:
            prelude = (
                f"#include <cuda/barrier>\nusing Barrier = cuda::barrier<cuda::thread_scope_block>;\n{declaration}"
            )
            setup = "if (threadIdx.x == 0) init(bar, blockDim.x);"
            run = self.verified("bar[0].arrive_and_wait()", prelude=prelude, setup=setup)
            self.assertIn("SYNCS", run["sass"]["text"])

    def test_the_drivers_header_beside_a_tensor_map(self) -> None:
        prelude = (
            "#include <cuda.h>\n__device__ __align__(16) float m[64][64];\nOPCLOCK_TENSOR_MAP(map, m, float[8][8])"
        )
        self.verified("a * sizeof(CUtensorMap) + int(CU_TENSOR_MAP_SWIZZLE_64B)", prelude=prelude)


@unittest.skipUnless((CUTLASS / "cutlass/cutlass.h").exists(), "CUTLASS is not installed; set CUTLASS_INCLUDE")
class CutlassFolder(HeaderCase):
    options = ("--include-folder", str(CUTLASS))

    def measured(self, header: str, expr: str, **fields: Any) -> Run:
        return self.verified(expr, prelude=f"#include <{header}>", **fields)

    def test_fast_divmod(self) -> None:
        args = ["const cutlass::FastDivmod by = cutlass::FastDivmod(7)", "int n", "int quotient", "int remainder"]
        run = self.measured("cutlass/fast_math.h", "by(quotient, remainder, n)", args=args)
        self.assertIn("IMAD", run["sass"]["text"])
        self.assertNotIn("MUFU", run["sass"]["text"])

    def test_int4_to_half(self) -> None:
        expr = "cutlass::NumericArrayConverter<cutlass::half_t, cutlass::int4b_t, 8>::convert(q)"
        run = self.measured("cutlass/numeric_conversion.h", expr, args=["cutlass::Array<cutlass::int4b_t, 8> q"])
        self.assertRegex(run["sass"]["text"], "HFMA2|HADD2")

    def test_gelu(self) -> None:
        run = self.measured(
            "cutlass/epilogue/thread/activation.h", "cutlass::epilogue::thread::GELU<T>()(a)", flags=["-DT=float"]
        )
        self.assertIn("MUFU.EX2", run["sass"]["text"])

    def test_a_function_on_a_cute_tensor(self) -> None:
        prelude = """#include <cute/tensor.hpp>
            template <class Tensor> __device__ float trace(Tensor const& t) {
              float sum = t(0, 0);
              CUTE_UNROLL
              for (int i = 1; i < cute::size<0>(t); ++i) sum += t(i, i);
              return sum;
            }"""
        expr = "trace(cute::make_tensor(&v[0], cute::make_shape(cute::Int<N>{}, cute::Int<N>{})))"
        run = self.verified(expr, prelude=prelude, args=["float v[16]"], flags=["-DN=4"])
        self.assertEqual(opcodes(run), ["FADD"] * 3)


class CutlassSent(CutlassFolder):
    options = ()

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        paths = [path for folder in ["cute", "cutlass"] for path in (CUTLASS / folder).rglob("*") if path.is_file()]
        files = {str(path.relative_to(CUTLASS)): path.read_text(errors="replace") for path in paths}
        cls.files = cls.daemon.call("POST", "/api/v1/file-sets", {"files": files}).json["id"]

    def verified(self, expr: str, **fields: Any) -> Run:
        return super().verified(expr, files=self.files, **fields)
