"""Faulty kernels on a real GPU. Prints how long each took to fail, and the next run to be measured."""

import time

from gpu_case import GpuCase

# `setup` runs whatever the proof makes of the expression.
PRELUDE = """#include <cassert>
__device__ volatile int on = 1;
__device__ __noinline__ int deep(int n) { volatile int v[64]; v[n & 63] = n; return on ? deep(n + 1) + v[on] : 0; }
"""
FAULTS = {
    "while (on) {}": "infinite loop",
    "if (on) __trap();": "trap",
    "assert(!on);": "Assertion `!on` failed",
    "*(volatile int*)(8ull * on) = 1;": "illegal address",
    "on = deep(0);": "stack overflow",
    'while (on) printf("flood %d\\n", on);': "printf",
    'for (int i = 0; i < 10000 * on; ++i) printf("flood %d\\n", i);': "printf",
}


class Faults(GpuCase):
    def then_the_gpu_works(self, name, **fields):
        """Returns the run of a faulty request, having checked that the next run's figures are the quiet ones."""
        start = time.monotonic()
        faulty = self.daemon.run("a * b", **fields)
        failed = time.monotonic()
        after = self.daemon.run(self.first["request"]["expr"])
        print(f"\n{name}: {failed - start:.2f} s, next run {time.monotonic() - failed:.2f} s: {faulty['error']}")
        for member, figure in (("latency", "cycles"), ("throughput", "per_cycle_per_sm")):
            self.assertAlmostEqual(after[member][figure] / self.first[member][figure], 1, delta=0.005)
        return faulty

    def test_a_fault_names_its_cause(self):
        for setup, cause in FAULTS.items():
            with self.subTest(setup):
                self.assertIn(cause, self.then_the_gpu_works(setup, prelude=PRELUDE, setup=setup)["error"]["message"])

    def test_a_huge_array_is_refused(self):
        run = self.then_the_gpu_works("huge array", prelude="__device__ char big[1ull << 38];", setup="big[lane] = 1;")
        self.assertEqual(run["error"]["code"], "too_much_data")

    def test_a_write_past_an_array_changes_no_later_run(self):
        setup = "for (int i = 0; i < 4096; ++i) ((volatile int*)few)[i] = -1;"
        self.then_the_gpu_works("stray write", prelude="__device__ int few[4];", setup=setup)
