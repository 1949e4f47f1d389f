"""A request's own headers: finding them, configuring them, their host code and their errors."""

from header_case import HeaderCase, opcodes

CUBE = "__device__ inline float cube(float x) { return x * x * x; }\n"
HOST_CODE = r"""#pragma once
#include <cuda_runtime.h>
#include <cublas_v2.h>
#include <thrust/device_vector.h>
#include <unistd.h>
#include <chrono>
#include <fstream>
#include <iostream>
#include <map>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#ifdef __CUDACC__
#define HD __host__ __device__ inline
#else
#define HD inline
#endif
#define BEGIN_LIB namespace lib {
#define END_LIB }
#define CHECK(call) do { if (cudaError_t e = (call)) throw Failure(cudaGetErrorString(e)); } while (0)

BEGIN_LIB
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};
static std::map<std::string, int> registry{{"a", 1}};
inline std::mt19937 generator(42);
using Clock = std::chrono::steady_clock;
extern cublasHandle_t handle;
inline float first(const thrust::device_vector<float>& values) { return values[0]; }

struct Timer final {
  Clock::time_point start = Clock::now();
  double seconds() const;
};
inline double Timer::seconds() const { return std::chrono::duration<double>(Clock::now() - start).count(); }

template <class T> class Buffer {
 public:
  explicit Buffer(const std::vector<T>& from) : size_{from.size()}, data_(nullptr) { CHECK(cudaMalloc(&data_, size_)); }
  ~Buffer() { cudaFree(data_); }
 private:
  size_t size_;
  T* data_;
};

struct Shape {
  std::string name;
  std::vector<int> sizes;
  float scale;
  __host__ void save(std::ofstream& file) const { file << name; }
  friend std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << shape.name << std::endl; }
  HD static float twice(float x) { return x + x; }
};
static_assert(sizeof(Shape) == 64, "as for nvcc");

HD float cube(float x) { return x * x * x; }
inline std::string cube(const std::string& text) { return text + text + text; }
__global__ void cube_all(float* p) { p[threadIdx.x] = cube(p[threadIdx.x]); }

inline auto launch(const std::vector<float>& values, cudaStream_t stream = 0) {
  auto buffer = std::make_unique<Buffer<float>>(values);
#ifdef VERBOSE
  if (values.empty()) {
#else
  if (values.size() > 1) {
#endif
    try { cube_all<<<1, 32, 0, stream>>>(nullptr); } catch (...) { std::cerr << "don't"; }
  }
  return Timer().seconds();
}
HD float logged(float x) { std::cout << x; return x; }
END_LIB

namespace std {
template <> struct hash<lib::Shape> { size_t operator()(const lib::Shape&) const { return 0; } };
}
"""


def including(text: str, name: str = "f.h") -> dict[str, object]:
    return {"prelude": f'#include "{name}"', "files": {name: text}}


class Headers(HeaderCase):
    def test_a_header_is_found_beside_its_includer_and_then_from_the_root(self) -> None:
        files = {
            "lib/a.h": '#pragma once\n#include "detail/b.h"\n#include <lib/detail/b.h>\n#include "top.h"\n',
            "lib/detail/b.h": '#pragma once\n#include "../a.h"\n#include "./../detail/../c.h"\n#include "empty.h"\n'
            + CUBE,
            "lib/c.h": "#pragma once\nconstexpr float beside = 3;",
            "lib/detail/empty.h": "",
            "c.h": "#error not this one",
            "top.h": "#include <lib/c.h>\n#if !__has_include(<c.h>) || __has_include(<d.h>)\n#error\n#endif",
        }
        self.assert_like(self.verified("cube(a) + beside", prelude="#include <lib/a.h>", files=files), "a * a * a + 3")

    def test_any_name_is_free_for_a_file(self) -> None:
        for name in ["traits.cuh", "opclock.cuh", "math.h", "kernel.cu", "my lib/caf\u00e9 (1).h"]:
            with self.subTest(name):
                self.verified("cube(a) * float(M_PI)", **including(CUBE, name))

    def test_a_changed_header_is_compiled_anew(self) -> None:
        for sign, opcode in [("+", "FADD"), ("*", "FMUL"), ("+", "FADD")]:
            run = self.verified("f(a, b)", **including(f"float f(float x, float y) {{ return x {sign} y; }}"))
            self.assertEqual(opcodes(run), [opcode])

    def test_macros_configure_headers_and_break_none(self) -> None:
        files = {
            "f.h": '#include "other.h"\n#ifndef N\n#define N 1\n#endif\n#include <cuda/std/limits>\n#include "more.h"\n'
            "__device__ inline T power(T x) { T y = x; for (int i = 1; i < N; ++i) y *= x; return same(y); }",
            "other.h": "template <class T, int N = 0> T same(T x) { return x; }",
            "more.h": "template <class T, int N> struct Row { T at[N]; };",
        }
        for _ in range(2):
            body = {"expr": "power(a) * K", "prelude": '#include "f.h"', "files": files, "flags": ["-DT=float"]}
            runs = self.daemon.post(body | {"arch": "sm_90", "sweep": {"N": [2, 4], "K": [3, 5]}}).json
            for run in runs:
                self.assertIsNone(run["error"])
                values = run["request"]["sweep"]
                self.assertEqual(opcodes(run), ["FMUL"] * int(values["N"][0]))
                self.assertRegex(run["sass"]["text"], rf"FMUL R\d+, R\d+, {values['K'][0]}\b")

    def test_a_macro_reaches_a_header_through_another(self) -> None:
        header = "#define IS(x) HAS_##x\nfloat f(float x) {\n#if IS(SQUARE)\nx *= x;\n#endif\nreturn x + SHIFT; }"
        flags = ["-DHAS_SQUARE", "-DSHIFT=OFFSET", "-DOFFSET=2"]
        self.assert_like(self.verified("f(a)", flags=flags, **including(header)), "a * a + 2")

    def test_a_constant_of_a_header_is_no_operand(self) -> None:
        run = self.verified("a * N + M", **including("constexpr float N = 3;"))
        self.assertEqual(run["assumed_operands"], ["float M", "float a"])

    def test_host_code_is_left_out(self) -> None:
        self.assert_like(self.verified("lib::cube(a)", **including(HOST_CODE)), "a * a * a")
        self.assert_like(self.verified("lib::Shape::twice(a)", **including(HOST_CODE)), "a + a")
        self.verified("lib::cube(a)", accuracy={"reference": "lib::cube(a) * 1.0"}, **including(HOST_CODE))

    def test_more_host_code_than_the_compiler_reports_errors(self) -> None:
        functions = "".join(f"inline void f{n}() {{ std::cout << std::endl; cudaFree(0); }}\n" for n in range(1000))
        self.verified("cube(a)", **including("#include <iostream>\n" + functions + CUBE))

    def test_host_code_that_is_needed_is_named_with_the_way_round(self) -> None:
        lines = HOST_CODE.splitlines()
        for expr, start in [("lib::logged(a)", "HD float logged"), ("sizeof(lib::Failure) * a", "class Failure")]:
            line = 1 + next(at for at, text in enumerate(lines) if text.startswith(start))
            self.assertRegex(self.error(expr, **including(HOST_CODE)), rf"^f\.h:{line}:.*__CUDACC_RTC__")

    def test_device_code_never_slips_to_another_overload_or_template(self) -> None:
        general = "template <class T> struct Scale { static constexpr int by = 2; };\n__device__ float f(double x) { return x; }\n"
        for broken, expr in [
            ("__device__ flaot f(float x) { return x * x; }", "f(a)"),
            ("__device__ std::real f(float x) { return x * x; }", "f(a)"),
            ("template <> struct Scale<flaot> { static constexpr int by = 3; };", "a * Scale<float>::by"),
            (
                "template <> struct Scale<float> { static constexpr int by = 3; std::thread t; };",
                "a * Scale<float>::by",
            ),
            ("float degree = DEGREE;", "a * degree"),
            ("struct Open { int x; } __device__ float f(float x) { return x * x; }", "f(a)"),
        ]:
            with self.subTest(broken):
                self.assertRegex(self.error(expr, **including(general + broken)), r"^f\.h:3:")

    def test_a_header_may_need_cpp20(self) -> None:
        header = (
            "template <class T> concept Small = sizeof(T) <= 4;\n"
            "template <class T> __device__ T f(T x) { return x + x; }\n"
            "template <Small T> __device__ T f(T x) { return x * x; }\n"
        )
        self.assertEqual(opcodes(self.verified("f(a)", **including(header))), ["FMUL"])

    def test_a_header_gets_what_nvcc_would_have_included(self) -> None:
        header = (
            "#include <vector>\n__device__ float f(float x, uint n) {\n"
            "  static_assert(std::is_same<uint32_t, uint>::value && offsetof(int2, y) == 4);\n"
            "  return fminf(x, std::numeric_limits<float>::max()) + __half2float(half(x)) * FLT_MIN + n; }"
        )
        self.verified("f(a, 1)", **including(header))

    def test_a_header_may_specialise_numeric_limits(self) -> None:
        header = (
            "#include <limits>\nstruct Small {};\n"
            "namespace std { template <> struct numeric_limits<Small> { static constexpr int digits = 3; }; }"
        )
        run = self.verified("a * std::numeric_limits<Small>::digits", **including(header))
        self.assertRegex(run["sass"]["text"], r"FMUL R\d+, R\d+, 3\b")

    def test_an_error_names_its_header_and_the_includes_that_led_there(self) -> None:
        files = {
            "a.h": '\n\n#include "lib/b.h"',
            "lib/b.h": '#include "../f.h"',
            "f.h": "// f\n" + CUBE.replace("x;", "y;"),
        }
        run = self.daemon.run("cube(a)", prelude='\n#include "a.h"', files=files)
        chain = "\nincluded from lib/b.h:1\nincluded from a.h:3\nincluded from prelude:2"
        self.assertEqual(run["error"]["message"], 'f.h:2:56: identifier "y" is undefined' + chain)
        self.assertEqual(run["error"]["diagnostics"][0]["field"], "f.h")

    def test_an_error_in_a_template_names_what_instantiated_it(self) -> None:
        message = self.error("f(a)", **including("template <class T> __device__ T f(T x) {\n  return x.y; }"))
        self.assertRegex(message, r"^f\.h:2:10: .*\ninstantiated at expr:1\nincluded from prelude:1$")

    def test_a_missing_header_is_named_with_the_way_round(self) -> None:
        message = self.error("a", **including("\n#include <torch/extension.h>"))
        self.assertRegex(message, r'^f\.h:2:.*"torch/extension.h".*empty file')

    def test_the_listing_leads_into_headers(self) -> None:
        run = self.verified("cube(a)\n + sinf(b)", **including("\n\n" + CUBE, "lib/kernel.cu"))
        lines = {(row["source"]["field"], row["source"]["line"]) for row in run["sass"]["listing"] if row["source"]}
        self.assertLessEqual({("lib/kernel.cu", 3), ("expr", 2)}, lines)

    def test_a_pasted_kernel_gets_advice(self) -> None:
        message = self.error("__global__ void k(float* p) { p[0] *= 2; }")
        self.assertRegex(message, "^expr:1:1: this is a whole __global__ function.*prelude")

    def test_too_much_static_shared_memory_shows_the_dynamic_form(self) -> None:
        for size in ["20000", "1u << 30"]:
            message = self.error("tile[i]", type="int", prelude=f"__shared__ int tile[{size}];")
            self.assertRegex(message, r"extern __shared__ T name\[\];.*shared_bytes")
