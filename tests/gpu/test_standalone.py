"""Stand-alone files on a real GPU: each builds as it says, and repeats its run's figures."""

import re
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from gpu_case import GpuCase, Json, member
from nvcc import NVCC, build_standalone
from released import import_lines, released_lines

UNITS = {
    "latency.cycles": "cycles",
    "throughput.per_cycle_per_sm": "per cycle per SM",
    "throughput.per_second": "per second",
}
PLAIN = {
    "multiply-add": {"expr": "a * b + c"},
    "division": {"expr": "a / b"},
    "outputs": {"expr": "sincosf(x, &s, &c)"},
    "look-up": {
        "expr": "table[i]",
        "args": ["int i = lane"],
        "prelude": "__device__ int table[32];",
        "setup": "table[lane] = lane;",
    },
}
PLACED = {
    "expr": "__ldcg(&data[i])",
    "args": ["unsigned i = blockIdx.x * blockDim.x + threadIdx.x"],
    "prelude": "__device__ unsigned data[1 << 20];",
}
ON_HOPPER = {"cluster": "cluster barrier, 2 blocks", "tensor map": "tensor copy to shared and wait, 32 x 64 floats"}


@unittest.skipUnless(NVCC, "there is no nvcc")
class Standalone(GpuCase):
    @classmethod
    def setUpClass(cls) -> None:
        """Builds all the files side by side. The programs then run one at a time, on an idle GPU."""
        super().setUpClass()
        requests = PLAIN | {"placed": PLACED}
        if cls.first["arch"] == "sm_90":
            requests |= {name: cls.catalogue[title] for name, title in ON_HOPPER.items()}
        cls.runs = dict(zip(requests, cls.daemon.post(list(requests.values())).json, strict=True))
        released = map(cls.daemon.show, import_lines(cls.daemon, released_lines()))
        cls.runs["released"] = next(run for run in released if run["request"]["expr"] == "a / b")
        cls.folders = {name: cls.enterClassContext(tempfile.TemporaryDirectory()) for name in cls.runs}
        with ThreadPoolExecutor(len(cls.runs)) as pool:
            cls.builds = {
                name: pool.submit(build_standalone, cls.daemon, run, cls.folders[name])
                for name, run in cls.runs.items()
            }

    def assert_repeats(self, name: str, shares: dict[str, float]) -> None:
        run: Json = self.runs[name]
        self.assert_measured(run)
        _, built = self.builds[name].result()
        self.assertEqual(built.returncode, 0, built.stderr)
        printed = subprocess.check_output([Path(self.folders[name], "repeat")], text=True, timeout=20)
        print(f"\n{name}: {printed}")
        for path, share in shares.items():
            with self.subTest(name, figure=path):
                self.assert_within(share, float(re.search(rf"(\S+) {UNITS[path]}", printed)[1]), member(run, path))

    def assert_repeats_through_l2(self, name: str) -> None:
        # A rate is for one placement of the data, which differs from one process to the next.
        self.assert_repeats(name, dict.fromkeys(UNITS, 0.08) | {"latency.cycles": 0.03})

    def test_code_in_one_warp(self) -> None:
        for name in PLAIN:
            with self.subTest(name):
                self.assert_repeats(name, dict.fromkeys(UNITS, 0.03))

    def test_a_mean_over_placements(self) -> None:
        self.assert_repeats_through_l2("placed")
        self.assertIsNotNone(self.runs["placed"]["latency"]["range"])

    def test_a_cluster(self) -> None:
        self.need_hopper()
        self.assert_repeats_through_l2("cluster")

    def test_a_tensor_map(self) -> None:
        self.need_hopper()
        self.assert_repeats_through_l2("tensor map")

    def test_a_run_that_a_released_version_stored(self) -> None:
        if self.first["arch"] != (arch := self.runs["released"]["arch"]):
            self.skipTest(f"the run is for {arch}")
        self.assert_repeats("released", {"latency.cycles": 0.03})
