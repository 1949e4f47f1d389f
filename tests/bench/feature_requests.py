"""The requests that features.py times. workloads.fresh makes each a new one."""

from dataclasses import dataclass

from rows import Json

SCALAR = {"expr": "a / (b + {x}f)"}
TABLE = {"prelude": "__device__ int table[1024];", "args": ["int i = lane"]}
STORE = TABLE | {"expr": "table[i & 1023] = i + {n}"}
TARGETS_MS = {"a 256-byte struct": 258, "1,500 instructions": 295}
USUAL = {
    "a 500-line prelude": {
        "expr": "f499(a) + {x}f",
        "prelude": "\n".join(f"float f{i}(float v) {{ return v * {i}.5f + 1; }}" for i in range(500)),
    },
    "a 256-byte struct": {
        "expr": "Big r = s; for (int i = 0; i < 64; ++i) r.v[i] *= {x}f; return r;",
        "prelude": "struct Big { float v[64]; };",
        "args": ["Big s"],
    },
    "1,500 instructions": {
        "expr": "unsigned x = a ^ {n}u;\n#pragma unroll\nfor (int k = 0; k < 500; ++k) x = (x ^ x >> 7) * b;\nreturn x;",
        "type": "unsigned",
    },
    "accuracy over all floats": {"expr": "__expf(a) + {x}f", "accuracy": {"reference": "exp((double)a)"}},
    "both explanations": SCALAR | {"explain": ["operands", "parallelism"]},
}

# A string is a title in the catalogue.
LAUNCHES: dict[str, Json | str] = {
    "a barrier of 256 threads": "__syncthreads(), 256 threads",
    "a block sum": "float: block sum, 256 threads",
    "wgmma": "wgmma m64n128k16, f16 into f32",
    "a cluster barrier": "cluster barrier, 2 blocks",
    "dynamic shared memory": {
        "expr": "tile[i]",
        "args": ["unsigned i = 40000 + lane"],
        "prelude": "extern __shared__ float tile[];",
        "setup": "for (unsigned k = threadIdx.x; k < 50000; k += blockDim.x) tile[k] = k;",
        "shared_bytes": 200000,
    },
    "cp.async": "cp.async and wait, 16 bytes from L2",
    "a bulk copy": "bulk copy to shared and wait, 4 KiB",
    "a tensor map": "tensor copy to shared and wait, 32 x 64 floats",
}
LADDER = "the memory ladder"
MEMORY: dict[str, Json | str] = {
    LADDER: "global load, from L1, L2 and DRAM",
    "a gather over 1 GiB": "global load, a random word of 1 GiB for each lane",
    "streaming through 1 GiB": "global load, streaming float4 through 1 GiB",
    "drifting data": {
        "expr": "v[i] /= b;",
        "args": ["unsigned i = threadIdx.x", "float b"],
        "prelude": "__shared__ float v[1024];",
        "setup": "v[threadIdx.x] = 1.5f;",
    },
}


def made_new(request: Json) -> Json:
    """Every kernel holds the setup, so a constant there defeats each cache and leaves the work as it is."""
    return request | {"setup": "if (gridDim.x == {n}u) __nanosleep(1);\n" + request.get("setup", "")}


def sweep(points: int) -> Json:
    return {"expr": "a * N + {n}", "type": "int", "sweep": {"N": list(range(3, 3 + points))}}


@dataclass
class Library:
    """A request that is timed on headers that no compiler holds, and then with other constants on the same ones."""

    header: str
    request: Json
    #: Whether NVRTC alone compiles the header, so that there is a pass to compare with.
    plain: bool = True


WARP_REDUCE = {
    "expr": "Reduce(room[threadIdx.x / 32]).Sum(a * {x}f)",
    "prelude": "using Reduce = cub::WarpReduce<float>;\n__shared__ Reduce::TempStorage room[32];",
}
LIBRARIES = {
    "<cuda/std/bit>": Library("cuda/std/bit", {"expr": "cuda::std::rotl(a, 5) ^ {n}u", "type": "unsigned"}),
    "CUB's WarpReduce": Library("cub/warp/warp_reduce.cuh", WARP_REDUCE),
    "<cub/cub.cuh>": Library("cub/cub.cuh", WARP_REDUCE, plain=False),
    "cuRAND": Library(
        "curand_kernel.h",
        {
            "expr": "curand_uniform(&state) * {x}f",
            "args": ["curandStatePhilox4_32_10_t state = seeded()"],
            "prelude": "auto seeded() { curandStatePhilox4_32_10_t s; curand_init(7, threadIdx.x, 0, &s); return s; }",
        },
    ),
    "a header with host code": Library(
        "ease.h",
        {
            "expr": "ease(a) * {x}f",
            "files": {
                "ease.h": "#include <string>\n#include <vector>\n"
                'inline std::vector<std::string> names() { return {"ease"}; }\n'
                "__device__ inline float ease(float t) { return t * t * (3 - 2 * t); }\n"
            },
        },
        plain=False,
    ),
}
GELU = Library("cutlass/epilogue/thread/activation.h", {"expr": "cutlass::epilogue::thread::GELU<float>()(a * {x}f)"})
CUTE = Library(
    "cute/tensor.hpp",
    {
        "expr": "auto t = cute::make_tensor(&v[0], cute::make_shape(cute::_2{}, cute::_4{}));\n"
        "return t(1, 2) * {x}f + t(0, 3);",
        "args": ["float v[8]"],
    },
)
