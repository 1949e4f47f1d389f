"""Placements, the memory ladder, gathers, streams and data that the code changes, on a real GPU."""

from gpu_case import GpuCase, Json

SHARED_FLOATS = {"prelude": "__shared__ float v[1024];", "setup": "v[threadIdx.x] = 1.5f;"}


def later_cases(run: Json) -> list[Json]:
    return [case for case in run["value_cases"] or [] if case["class"] == "later"]


class Memory(GpuCase):
    def test_runs_on_different_arrays_agree(self) -> None:
        arrays = [
            ("__device__ unsigned g[1024];", 0),
            ("__device__ unsigned g[1 << 20];", 288000),
            ("__device__ unsigned g[3 << 20];", 2500000),
        ]
        for expr in ("__ldcg(&g[k])", "atomicAdd(&g[k], 1u)"):
            runs = self.batch(
                {"expr": expr, "args": [f"unsigned k = lane + {start}"], "prelude": prelude}
                for prelude, start in arrays
            )
            with self.subTest(expr):
                for run in runs:
                    self.assert_measured(run)
                    latency = run["latency"]
                    self.assertTrue(latency["range"]["low_cycles"] < latency["cycles"], latency)
                    self.assertTrue(latency["cycles"] < latency["range"]["high_cycles"], latency)
                cycles = [run["latency"]["cycles"] for run in runs]
                print(f"\n{expr}: {cycles}")
                self.assert_within(0.03, max(cycles), min(cycles))

    def test_the_ladder_is_ordered(self) -> None:
        plain, past_l1 = self.batch(
            self.catalogue[title] for title in ("global load, from L1, L2 and DRAM", "global load, L2 hit")
        )
        self.assert_measured(plain)
        self.assert_measured(past_l1)
        l1, l2, dram = (plain["memory"][level]["cycles"] for level in ("l1", "l2", "dram"))
        self.assertTrue(2 * l1 < l2 and 1.2 * l2 < dram, plain["memory"])
        self.assertEqual((plain["memory"]["served_by"], past_l1["memory"]["served_by"]), ("L1", "L2"))
        self.assert_within(0.03, plain["latency"]["cycles"], l1)
        self.assert_within(0.08, past_l1["latency"]["cycles"], l2)
        self.assertIsNone(past_l1["memory"]["l1"])

    def test_gathers_and_streams_are_served_by_the_level_that_holds_them(self) -> None:
        self.need_hopper()
        patterns = ("global load, a random word of {} for each lane", "global load, streaming float4 through {}")
        runs = self.batch(self.catalogue[title.format(size)] for title in patterns for size in ("16 MiB", "1 GiB"))
        for run in runs:
            self.assert_measured(run)
        self.assertEqual([run["memory"]["served_by"] for run in runs], ["L2", "DRAM", "L2", "DRAM"])
        near_gather, far_gather, near_stream, far_stream = runs
        self.assertGreater(far_gather["latency"]["cycles"], 1.5 * near_gather["latency"]["cycles"])
        near, far = (run["throughput"]["bytes_per_second"] for run in (near_stream, far_stream))
        self.assertGreater(near, 1.1 * far)

    def test_data_that_drifts_is_reported_beside_the_figure(self) -> None:
        # Dividing by a half runs to infinity, and so onto the slow path. Dividing by minus one does not.
        drifting, steady = self.batch(
            SHARED_FLOATS | {"expr": "v[i] /= b;", "args": ["unsigned i = threadIdx.x", f"float b = {divisor}"]}
            for divisor in ("0.5f", "-1.0f")
        )
        self.assert_measured(drifting)
        self.assert_measured(steady)
        self.assert_within(0.08, drifting["latency"]["cycles"], steady["latency"]["cycles"])
        self.assertEqual([case["cycles"] > 2 * drifting["latency"]["cycles"] for case in later_cases(drifting)], [True])
        self.assertEqual(later_cases(steady), [])
