"""What the engine makes of requests, as far as the SASS shows it."""

import os
import re
import unittest

from daemon import Daemon
from examples import note_codes, request_examples, runs_of
from random_expressions import random_request

ARCHS = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"]
TILE = "__shared__ float tile[64];"


class Engine(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.daemon = cls.enterClassContext(Daemon())

    def compile(self, expr, **fields):
        run = self.daemon.run(expr, **{"arch": "sm_90"} | fields)
        self.assertIsNone(run["error"])
        return run

    def assert_proved(self, run, verdicts=("verified",)):
        self.assertIsNone(run["error"])
        self.assertIn(run["verdict"], verdicts)
        self.assertEqual([note for note in run["notes"] if "unverified" in note["code"]], [])

    def assert_all_proved(self, requests, verdicts=("verified",)):
        for request, run in zip(requests, self.daemon.post(requests).json, strict=True):
            with self.subTest(request):
                self.assert_proved(run, verdicts)

    def test_expressions_verify_for_every_architecture(self):
        cases = [
            ("fmaf(a, b, c)", "float"),
            ("a / b", "float"),
            ("sinf(a)", "float"),
            ("__fdividef(a, b)", "float"),
            ("a / b", "double"),
            ("a + b", "int"),
            ("a / 2", "int"),
            ("a / b", "long long"),
            ("__shfl_xor_sync(~0u, a, 1)", "unsigned"),
        ]
        self.assert_all_proved([{"expr": expr, "type": kind, "arch": arch} for arch in ARCHS for expr, kind in cases])

    def test_random_expressions_are_verified_or_free(self):
        count = int(os.environ.get("OPCLOCK_RANDOM_EXPRESSIONS", "30"))
        self.assert_all_proved([random_request(seed) for seed in range(count)], ("verified", "free"))

    def test_a_half_that_is_both_returned_and_put_into_a_pair(self):
        self.assert_all_proved([{"expr": "row[2] = a * b", "type": "__nv_bfloat16", "args": ["__nv_bfloat16 row[4]"]}])

    def test_the_examples_in_the_docs(self):
        examples = request_examples()
        self.assertGreater(len(examples), 10)
        for body, shows in examples:
            for run in runs_of(self.daemon, body):
                with self.subTest(run["request"]["expr"]):
                    self.assert_proved(run)
                    self.assertIn(shows, run["sass"]["text"])

    def test_the_listing_holds_only_the_expression(self):
        for expr, kind, opcodes, cycles in [
            ("a + b", "float", {"FADD": 1}, 4),
            ("a * b + c", "double", {"DFMA": 1}, 8),
            ("a / 2", "int", {"LEA": 1, "SHF": 1}, 8),
            ("a << 2", "int", {"IMAD": 1}, 4),
            ("a < b", "float", {"FSETP": 1}, 4),
            ("(short)max(a, b)", "short", {"VIMNMX": 1}, 4),
            ("a * b", "half", {"HMUL2": 1}, 4),
        ]:
            with self.subTest(expr=expr, type=kind):
                run = self.compile(expr, type=kind)
                self.assertEqual((run["sass"]["opcodes"], run["estimate"]["cycles"]), (opcodes, cycles))

    def test_code_without_work_is_free(self):
        for expr, fields in [
            ("a - a", {"type": "int"}),
            ("make_float2(b, a)", {}),
            ("a = b;", {}),
            ("float t = a * b; t += 1;", {}),
        ]:
            with self.subTest(expr):
                run = self.compile(expr, **fields)
                self.assertEqual((run["verdict"], run["sass"]["instructions"], run["latency"]), ("free", 0, None))

    def test_what_the_code_writes_is_a_result(self):
        scale = "void scale(float& x, float by) { x *= by; }"
        total = "struct Total { float sum; void add(float x) { sum += x; } };"
        for expr, fields, opcodes in [
            ("x = x * y;", {}, {"FMUL": 1}),
            ("x = __expf(x); y += x;", {}, {"FADD": 1, "FMUL": 3, "FSETP": 1, "MUFU": 1}),
            ("x *= y; return a + b;", {}, {"FADD": 1, "FMUL": 1}),
            ("scale(x, y);", {"prelude": scale}, {"FMUL": 1}),
            ("float* p = &x; *p += y;", {}, {"FADD": 1}),
            ("total.add(x)", {"args": ["Total total"], "prelude": total}, {"FADD": 1}),
            ("v[2] = v[0] * v[1];", {"args": ["float v[4]"]}, {"FMUL": 1}),
            ("float t = a * b;", {}, {"FMUL": 1}),
        ]:
            with self.subTest(expr):
                run = self.compile(expr, **fields)
                self.assert_proved(run)
                self.assertEqual(run["sass"]["opcodes"], opcodes)

    def test_both_results_of_sincosf_are_computed(self):
        both, sine = self.compile("sincosf(x, &s, &c)"), self.compile("float unused; sincosf(x, &s, &unused);")
        self.assert_proved(both)
        self.assertGreater(both["sass"]["instructions"], sine["sass"]["instructions"])
        fast = self.compile("__sincosf(x, &s, &c)")
        self.assert_proved(fast)
        self.assertCountEqual(re.findall(r"MUFU\.(\w+)", fast["sass"]["text"]), ["SIN", "COS"])

    def test_operands_may_fill_the_register_file(self):
        run = self.compile("#pragma unroll\nfor (int k = 0; k < 128; ++k) acc[k] *= scale;", args=["float acc[128]"])
        self.assert_proved(run)
        self.assertEqual(run["sass"]["opcodes"], {"FMUL": 128})

    def test_undeclared_names_are_assumed_to_be_operands(self):
        run = self.compile("alpha * x_1 + beta", type="double", args=["double beta"])
        self.assertEqual(run["assumed_operands"], ["double alpha", "double x_1"])
        self.assertEqual(run["sass"]["opcodes"], {"DFMA": 1})
        run = self.compile("gain * x * warpSize", prelude="constexpr float gain = 3;")
        self.assertEqual(run["assumed_operands"], ["float x"])

    def test_a_misspelt_template_function_is_no_operand(self):
        for expr in ["red<1>(a)", "r<1>(a)", "red < 2 * 4 > (a)", "fabsf(red<1, 2>(a))", "red<sizeof(int)>(a)"]:
            with self.subTest(expr):
                reply = self.daemon.post({"expr": expr})
                self.assertEqual(reply.refusal, (422, "compile_error"))
                self.assertRegex(reply.json["error"]["message"], r'"r(ed)?" is undefined')

    def test_comparisons_are_no_template_arguments(self):
        for expr in [
            "lo < x && x > (y)",
            "lo<x||x>(y)",
            "lo < x ? x > (y) : 0",
            "min(lo < x, x > (y))",
            "lo < x >> (y)",
        ]:
            with self.subTest(expr):
                self.assertEqual(self.compile(expr, type="int")["assumed_operands"], ["int lo", "int x", "int y"])

    def test_a_conversion_is_timed_as_it_is_listed(self):
        run = self.compile("__float2half(a)")
        self.assertEqual(run["sass"]["opcodes"], {"F2FP": 1})
        self.assertNotIn("timed_code_differs", note_codes(run))
        kernels = self.daemon.get(f"/api/v1/runs/{run['id']}/artifacts")["kernels"]
        accepted = [kernel for kernel in kernels if kernel["accepted"]]
        self.assertEqual({kernel["role"] for kernel in accepted}, {"once", "latency", "throughput"})
        for kernel in accepted:
            with self.subTest(role=kernel["role"], shape=kernel["shape"]):
                self.assertGreaterEqual(kernel["sass"].count("F2FP."), kernel["copies"])
                self.assertNotIn("F2F.", kernel["sass"])

    def test_a_type_in_a_declaration_brings_in_its_header(self):
        run = self.compile("h[i]", args=["int i = lane"], prelude="__shared__ half h[32];")
        self.assert_proved(run)
        self.assertIn("LDS.U16", run["sass"]["text"])

    def test_invariant_work_is_timed_when_it_is_all_there_is(self):
        for expr, fields, opcode in [("threadIdx.x / 7", {}, "IMAD"), ("a * 3", {"args": ["const float a"]}, "FMUL")]:
            with self.subTest(expr):
                run = self.compile(expr, **fields)
                self.assert_proved(run)
                self.assertIn(opcode, run["sass"]["opcodes"])
                self.assertIn("invariant_work", note_codes(run))

    def test_work_on_the_threads_index_is_shown_when_it_leaves_the_loop(self):
        run = self.compile("a ^ threadIdx.x / 7", type="unsigned")
        self.assertEqual(run["sass"]["opcodes"], {"LOP3": 1})
        self.assertIn("SR_TID.X", run["sass"]["hoisted"])
        self.assertEqual(note_codes(run)[0], "hoisted")

    def test_a_load_from_a_fixed_address_alone_is_unverified(self):
        run = self.compile("tile[3]", prelude=TILE)
        self.assertEqual((run["verdict"], run["estimate"]), ("unverified", None))
        self.assertIn("fixed_address", note_codes(run))
        self.assertIn("LDS", run["sass"]["hoisted"])

    def test_a_fallback_is_counted(self):
        def count():
            return self.daemon.metrics()['opclock_fallbacks_total{path="quick_dialect"}']

        before = count()
        self.compile("a * b - c")
        self.assertEqual(count(), before)
        self.compile("[]<class T>(T x) requires(sizeof(T) == 4) { return x + x; }(a)")
        self.assertEqual(count(), before + 1)

    def test_cub_compiles_at_the_first_try(self):
        counter = 'opclock_fallbacks_total{path="quick_dialect"}'
        before = self.daemon.metrics()[counter]
        prelude = "#include <cub/warp/warp_reduce.cuh>\n__shared__ cub::WarpReduce<float>::TempStorage storage;"
        run = self.compile("cub::WarpReduce<float>(storage).Sum(a)", prelude=prelude)
        self.assert_proved(run)
        self.assertEqual(run["sass"]["opcodes"]["SHFL"], 5)
        self.assertEqual(self.daemon.metrics()[counter], before)

    def test_const_operands_leave_the_loop(self):
        run = self.compile("a / b", args=["int a", "const int b"])
        self.assertNotIn("MUFU", run["sass"]["text"])
        self.assertIn("MUFU.RCP", run["sass"]["hoisted"])

    def test_notes_come_from_the_sass(self):
        for code, expr, fields in [
            ("double_precision", "a * 0.1", {}),
            ("slow_path", "sqrtf(a)", {}),
            ("emulated_division", "a % b", {"type": "unsigned"}),
            ("data_branch", "a / b", {}),
            ("local_memory", "v[i & 63]", {"args": ["float v[64]", "int i"]}),
            ("fixed_address", "a + tile[3]", {"prelude": TILE}),
            ("shared_unwritten", "tile[i]", {"prelude": TILE, "args": ["int i = lane"]}),
            ("shared_unused", "__shared__ float mine[8]; return mine[3];", {}),
            ("back_to_back", "tile[i] = a", {"prelude": TILE, "args": ["int i = lane"]}),
            ("compiler_warning", "a << 40", {"type": "int"}),
        ]:
            with self.subTest(code):
                self.assertIn(code, note_codes(self.compile(expr, **fields)))
        self.assertNotIn("double_precision", note_codes(self.compile("a * 0.5", type="double")))
        self.assertNotIn("emulated_division", note_codes(self.compile("a / 8", type="unsigned")))

    def test_input_as_people_type_it_gives_the_same_code(self):
        clean = self.compile("a * b + c")["sass"]["text"]
        for expr in ["a * b + c;", "\ufeffa * b\r\n  + c // sum\r\n", "a\u00a0* b + c; /* done */", "return a * b + c"]:
            with self.subTest(expr):
                self.assertEqual(self.compile(expr)["sass"]["text"], clean)

    def test_names_do_not_collide_with_the_harness(self):
        run = self.compile(
            "list * steps + buffer + link(lane) + T",
            args=["float list", "float buffer = uniform", "float lane"],
            prelude="#define steps 3\n#define get value\nconstexpr float uniform = 2;\nfloat link(float half) { return half; }",
            flags=["-DT=1", "-Dword=2", "-Darguments=3"],
        )
        self.assert_proved(run)

    def test_unusual_structs(self):
        self.assert_all_proved(
            [
                {"expr": expr, "args": ["S s"], "prelude": f"struct S {{ {members} }};", "arch": "sm_90"}
                for members, expr in [
                    ("unsigned x : 3, y : 9;", "s.x + s.y"),
                    ("union { float f; int i; };", "s.i * 3"),
                    ("char c; float v; bool ok;", "S{char(s.c + 1), s.v * 2, s.ok}"),
                    ("unsigned char bytes[200];", "s.bytes[3] * s.bytes[199]"),
                ]
            ]
        )

    def test_code_for_either_standard_compiles(self):
        self.assert_proved(self.compile("float4(a)", type="__nv_fp8x4_e4m3"))
        self.assert_proved(self.compile("[]<class T>(T x) requires(sizeof(T) == 4) { return x * x; }(a)"))

    def test_arithmetic_after_a_load_stays_in_the_timed_loop(self):
        lookup = {"expr": "table[i & 1023] + 77", "args": ["int i = lane"], "arch": "sm_90"}
        self.assert_all_proved(
            [lookup | {"prelude": f"{space} int table[1024];"} for space in ("__device__", "__shared__")]
        )

    def test_a_call_through_a_pointer_is_work(self):
        prelude = "using Function = float (*)(float);\n__noinline__ float square(float x) { return x * x; }"
        self.assert_proved(self.compile("call(a)", args=["Function call = square"], prelude=prelude))

    def test_a_fed_chain_that_would_fold_is_guarded(self):
        self.assert_proved(self.compile("a ^ b", type="int", feed="a"))

    def test_errors_point_into_the_field(self):
        for fields, place, words in [
            ({"expr": "a +\n  foo(b)"}, ("expr", 2, 3), "Check its spelling, or declare it"),
            ({"expr": "a.x"}, ("expr", 1, 1), 'type "float"'),
            ({"expr": "a +"}, ("expr", 1, 4), "expected an expression"),
            ({"expr": "f(a"}, ("expr", 1, 2), "never closed"),
            ({"expr": "a == \u2018x\u2019"}, ("expr", 1, 6), "curly quote"),
            ({"expr": "a * lane"}, ("expr", 1, 5), "initialisers"),
            ({"expr": "a", "type": "flaot"}, ("type", 1, 1), "flaot"),
            ({"expr": "a", "args": ["int n", "float a = nope"]}, ("args[1]", 1, 11), "nope"),
            ({"expr": "a", "args": ["float a, b"]}, ("args[0]", 1, 8), "one operand"),
            ({"expr": "*p", "args": ["float* p"]}, ("args[0]", 1, 1), "needs an initialiser"),
            ({"expr": "a", "prelude": "#include <cstdint>\n#include <absent>"}, ("prelude", 2, None), "absent"),
            ({"expr": "a", "prelude": "\nint f() { return x; }"}, ("prelude", 2, 18), '"x"'),
            ({"expr": "a", "setup": "  oops = 1;"}, ("setup", 1, 3), "oops"),
            ({"expr": "a", "feed": "z"}, ("feed", 1, 1), "not an operand"),
            ({"expr": 'asm volatile("nonsense;"); return a;'}, ("expr", 1, 15), "nonsense"),
            ({"expr": "far(a)", "prelude": "\nfloat far(float);"}, ("prelude", 2, 7), "'far(float)'"),
            ({"expr": "/* \u00e9\u2192 */ far(a)"}, ("expr", 1, 10), '"far"'),
        ]:
            with self.subTest(fields):
                reply = self.daemon.post(fields)
                self.assertEqual(reply.refusal, (422, "compile_error"))
                first = reply.json["error"]["diagnostics"][0]
                self.assertEqual((first["field"], first["line"], place[2] and first["column"]), place)
                self.assertIn(words, first["message"])

    def test_limits_are_named(self):
        for fields, code in [
            ({"expr": "big[i]", "args": ["int i = 0"], "prelude": "__device__ char big[3ull << 29];"}, "too_much_data"),
            ({"expr": "while (true) __nanosleep(9);"}, "never_returns"),
            ({"expr": "a", "arch": "sm_52"}, "unknown_arch"),
        ]:
            with self.subTest(code):
                self.assertEqual(self.daemon.post(fields).refusal, (422, code))

    def test_data_of_four_gibibytes_and_more_is_too_much(self):
        for prelude, size in [
            ("__device__ char big[1ull << 32];", "4096 MiB"),
            ("__device__ int big[1ull << 36];", "262144 MiB"),
            ("__device__ char big[1ull << 31], more[1ull << 31];", "4096 MiB"),
            ("__shared__ char big[1ull << 31];", "2048 MiB"),
        ]:
            with self.subTest(prelude):
                reply = self.daemon.post({"expr": "big[i]", "args": ["int i = 0"], "prelude": prelude})
                self.assertEqual(reply.refusal, (422, "too_much_data"))
                self.assertIn(size, reply.json["error"]["message"])
        self.assert_proved(self.compile("big[i]", args=["int i = 0"], prelude="__device__ int big[1 << 28];"))

    def test_too_much_shared_data_is_named(self):
        reply = self.daemon.post({"expr": "big[i]", "args": ["int i = 0"], "prelude": "__shared__ char big[1 << 20];"})
        self.assertEqual(reply.refusal, (422, "compile_error"))
        self.assertIn("__shared__ data (1048576 bytes)", reply.json["error"]["message"])

    def test_accuracy_needs_a_returned_value(self):
        writes, returns = "sincosf(x, &s, &c)", "sincosf(x, &s, &c); return s;"
        for expr, reference, side in [(writes, "sin((double)x)", "expression"), (returns, writes, "reference")]:
            with self.subTest(side):
                reply = self.daemon.post({"expr": expr, "accuracy": {"reference": reference}})
                self.assertEqual(reply.refusal, (422, "not_comparable"))
                self.assertIn(f"the {side} returns nothing", reply.json["error"]["message"])
        for expr in [returns, "float s = __sinf(x);"]:
            self.assert_proved(self.compile(expr, accuracy={"reference": "sin((double)x)"}))

    def test_operands_are_limited_in_number_and_size(self):
        def sum_of(count):
            return "+".join(f"x{index}" for index in range(count))

        self.assertEqual(self.compile(sum_of(60))["sass"]["opcodes"], {"FADD": 59})
        self.assertIn("the limit is 60", self.daemon.run(sum_of(61))["error"]["message"])
        self.assert_proved(self.compile("v[0] * v[255]", args=["float v[256]"]))
        self.assertIn("1,024 bytes", self.daemon.run("v[0]", args=["float v[257]"])["error"]["message"])
