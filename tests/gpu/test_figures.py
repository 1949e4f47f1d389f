"""Figures on a real GPU. Those that are stated in cycles are an H100's, and are skipped on other cards."""

import math
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from daemon import Daemon
from examples import note_codes, request_examples, runs_of
from gpu_case import GpuCase, figures

TILE = "__shared__ unsigned tile[1024];"


class OnGpu(GpuCase):
    def test_single_instructions_reach_the_published_rates(self):
        self.need_hopper()
        cases = [
            ("a * b", "float", 4, 128, "fma"),
            ("a & b", "int", 4, 64, "alu"),
            ("a * b + c", "unsigned", 4, 64, "imad"),
            ("a * b", "double", 8, 64, "fp64"),
            ("__brev(a)", "unsigned", 17, 16, "xu"),
        ]
        runs = self.batch({"expr": expr, "type": kind} for expr, kind, *_ in cases)
        for (expr, kind, cycles, rate, pipe), run in zip(cases, runs, strict=True):
            with self.subTest(expr=expr, type=kind):
                self.assertAlmostEqual(run["latency"]["cycles"], cycles, delta=0.05)
                self.assertAlmostEqual(run["throughput"]["per_cycle_per_sm"] / rate, 0.9925, delta=0.0075)
                self.assertEqual(run["bound"]["by"], pipe)

    def test_latency_is_what_the_stall_counts_say(self):
        cases = [("(a + b) * (c + d)", "float"), ("a + b", "long long"), ("a < b", "float")]
        for run in self.batch({"expr": expr, "type": kind} for expr, kind in cases):
            with self.subTest(run["request"]["expr"]):
                self.assertAlmostEqual(run["latency"]["cycles"], run["estimate"]["cycles"], delta=0.3)

    def test_nanoseconds_follow_the_measured_clock(self):
        latency = self.first["latency"]
        self.assertAlmostEqual(latency["ns"] * self.first["clock_mhz"] / 1000 / latency["cycles"], 1, delta=0.001)

    def test_the_value_is_lane_zeros(self):
        run = self.daemon.run("make_float2(a / b, n)", args=["float a = 3 + lane", "float b = 4", "short n = -7"])
        operands = {"a": "3", "b": "4", "n": "-7"}
        self.assertEqual(run["value"], {"result": "{0.75, -7}", "operands": operands, "outputs": {}})

    def test_the_value_shows_what_the_code_writes(self):
        run = self.daemon.run("sincosf(x, &s, &c)", args=["float x = 0.5f"])
        self.assertTrue(all(figures(run)))
        value = run["value"]
        self.assertEqual((value["result"], value["operands"]["x"], set(value["outputs"])), (None, "0.5", {"s", "c"}))
        self.assertAlmostEqual(float(value["outputs"]["s"]), math.sin(0.5), delta=1e-6)
        self.assertAlmostEqual(float(value["outputs"]["c"]), math.cos(0.5), delta=1e-6)
        value = self.daemon.run("x *= 2; y += x; float t = x * y;", args=["float x = 3", "float y = 1"])["value"]
        self.assertEqual(value["operands"], {"x": "3", "y": "1"})
        self.assertEqual(value["outputs"], {"x": "6", "y": "7", "t": "42"})

    def test_each_evaluation_starts_from_the_declared_values(self):
        # Carried over, a factor of 1e6 would take x to sinf's slow path in one evaluation.
        same, growing = (
            self.daemon.run("s = sinf(x); x *= by;", args=["float x = 0.5f", f"float by = {by}"]) for by in (1, 1e6)
        )
        self.assertEqual(float(growing["value"]["outputs"]["x"]), 5e5)
        for mine, other in zip(figures(growing), figures(same), strict=True):
            self.assertAlmostEqual(mine / other, 1, delta=0.005)

    def test_a_conversion_costs_what_its_listing_does(self):
        self.need_hopper()
        run = self.daemon.run("__float2half(a)")
        self.assertEqual((run["sass"]["opcodes"], run["latency"]["sass"]), ({"F2FP": 1}, None))
        self.assertTrue(3.95 <= run["latency"]["cycles"] <= 6.05, run["latency"])

    def test_bank_conflicts_divide_the_rate(self):
        strides = [2, 8, 32]
        runs = self.batch({"expr": "tile[i]", "args": [f"int i = lane * {n}"], "prelude": TILE} for n in strides)
        for stride, run in zip(strides, runs, strict=True):
            self.assertAlmostEqual(run["throughput"]["per_cycle_per_sm"] * stride / 32, 0.99, delta=0.01)

    def test_an_add_after_a_load_keeps_the_loads_rate(self):
        self.need_hopper()
        run = self.daemon.run("tile[i & 1023] + 77", prelude=TILE, args=["int i = lane"])
        self.assertTrue(20 < run["throughput"]["per_cycle_per_sm"] <= 32, run["throughput"])

    def test_a_long_chain_costs_the_sum_of_its_steps(self):
        step = "x = (x ^ x >> 7) * b;"
        expr = "unsigned x = a;\n#pragma unroll\nfor (int k = 0; k < N; ++k) " + step + "\nreturn x;"
        short, long = self.daemon.post({"expr": expr, "type": "unsigned", "sweep": {"N": [50, 500]}}).json
        self.assertAlmostEqual(long["latency"]["cycles"] / short["latency"]["cycles"], 10, delta=0.1)

    def test_slow_values_are_found_and_addresses_left_alone(self):
        run = self.daemon.run("sinf(a)")
        cases = {case["class"]: case["cycles"] for case in run["value_cases"]}
        self.assertGreater(cases["huge"], 4 * run["latency"]["cycles"])
        self.assertNotIn("zero", cases)
        run = self.daemon.run("tile[(int)a] / sqrtf(a)", args=["float a = 5"], prelude=TILE)
        self.assertFalse(run["value_cases"])
        self.assertIn("not_probed", note_codes(run))

    def test_latency_from_each_operand_and_parallelism(self):
        run = self.daemon.run("__sinf(a) + b", explain=["operands", "parallelism"])
        cycles = {entry["operand"]: entry["cycles"] for entry in run["operand_latency"]}
        self.assertAlmostEqual(cycles["a"], run["latency"]["cycles"], delta=2)
        self.assertLess(cycles["b"], 7)
        rates = {(point["warps"], point["chains"]): point["per_cycle_per_sm"] for point in run["parallelism"]}
        self.assertAlmostEqual(rates[1, 1] * run["latency"]["cycles"] / 32, 1, delta=0.1)
        self.assertAlmostEqual(max(rates.values()) / run["throughput"]["per_cycle_per_sm"], 1, delta=0.03)

    def test_a_contended_atomic_does_not_scale_with_the_sms(self):
        run = self.daemon.run("(void)atomicAdd(&sum, a)", prelude="__device__ float sum;")
        one_sm = run["throughput"]["per_cycle_per_sm"] * run["clock_mhz"] * 1e6
        self.assertLess(run["throughput"]["per_second"], one_sm * run["gpu"]["sm_count"] / 4)

    def test_the_examples_in_the_docs_are_measured(self):
        self.need_hopper()
        bodies = [body for body, _ in request_examples()]
        with ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(lambda body: runs_of(self.daemon, body), bodies))
        for body, runs in zip(bodies, answers, strict=True):
            for run in runs:
                with self.subTest(run["request"]["expr"]):
                    self.assertTrue(all(figures(run)) and run["throughput"]["per_second"])
            if "feed" in body:
                print("\nchase:", [run["latency"]["cycles"] for run in runs])
                # Past L1, the time depends on where a card's first SM lies.
                for run, (low, high) in zip(runs, [(32, 41), (250, 320), (400, 570), (570, 750)], strict=True):
                    self.assertTrue(low <= run["latency"]["cycles"] <= high, run["latency"])

    def test_repeats_agree_beside_a_busy_process(self):
        spin = {"expr": "for (int k = 0; k < n; ++k) a = sqrtf(a); return a;", "args": ["int n = 300000"]}
        expressions = ["a * b + c", "a / b", "sinf(a)"]
        quiet = {expr: self.batch([{"expr": expr}] * 10) for expr in expressions}
        stop = threading.Event()
        with Daemon() as other:
            other.post(spin)

            def keep_busy():
                while not stop.is_set():
                    other.post(spin)

            threads = [threading.Thread(target=keep_busy) for _ in range(3)]
            for thread in threads:
                thread.start()
            try:
                busy = {expr: self.batch([{"expr": expr}] * 10) for expr in expressions}
                disturbed = self.daemon.post(spin | {"args": ["int n = 50000"]}).json
            finally:
                stop.set()
                for thread in threads:
                    thread.join()
        for expr in expressions:
            for column in zip(*map(figures, quiet[expr] + busy[expr]), strict=True):
                print(f"\n{expr}: {min(column)} to {max(column)}")
                self.assertLess(max(column) / min(column), 1.005)
        self.assertIsNone(disturbed["latency"])
        self.assertIn("disturbed", note_codes(disturbed))
