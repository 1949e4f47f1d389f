"""The stand-alone file of a run that opclock 0.1.0 stored, on a real GPU."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from gpu_case import GpuCase
from nvcc import NVCC, build_standalone
from released import import_lines, released_lines


class Released(GpuCase):
    @unittest.skipUnless(NVCC, "there is no nvcc")
    def test_its_stand_alone_file_repeats_the_latency(self):
        runs = map(self.daemon.show, import_lines(self.daemon, released_lines()))
        run = next(run for run in runs if run["request"]["expr"] == "a / b")
        if self.first["arch"] != run["arch"]:
            self.skipTest(f"the run is for {run['arch']}")
        folder = self.enterContext(tempfile.TemporaryDirectory())
        build_standalone(self.daemon, run, folder)
        printed = subprocess.check_output([Path(folder, "repeat")], text=True)
        self.assertAlmostEqual(
            float(re.search(r"latency +([\d.]+)", printed)[1]) / run["latency"]["cycles"], 1, delta=0.03
        )
