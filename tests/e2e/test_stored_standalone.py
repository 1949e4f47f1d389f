"""The stand-alone files of runs that opclock 0.1.0 stored, which hold their authors' C++."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from daemon import Daemon
from nvcc import NVCC, build_standalone
from released import import_lines, released_lines

PRELUDE = r"""
#include <cstdint>
#include <cuda_fp16.h>
#include <type_traits>
#ifndef __CUDACC_RTC__
#ifdef __CUDA_ARCH__
#endif
#include <cstdio>
__host__ __attribute__((constructor)) void on_the_host() { fclose(fopen("it_ran", "w")); }
#error nvcc has seen the author's code
#endif
static_assert(_ODD == 7 && sizeof(R"(" \ ??/ @é)") == 12 && std::is_same_v<uint8_t, unsigned char>);
"""


class StoredStandalone(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.daemon = cls.enterClassContext(Daemon())
        lines = released_lines()
        run = next(line for line in lines if "run" in line and line["run"]["request"]["expr"] == "a / b")
        artifacts = run["artifacts"]
        start = artifacts["standalone"]["prelude"][0]
        artifacts["source"] = artifacts["source"][:start] + PRELUDE + artifacts["source"][start:]
        artifacts["standalone"]["prelude"][1] += len(PRELUDE.encode())
        artifacts["standalone"]["top"] += "#define _ODD 3 + 4\n"
        cls.ids = import_lines(cls.daemon, lines)
        cls.hostile = cls.daemon.show(run["run"]["id"])

    def test_the_authors_text_is_only_in_string_literals(self):
        text = self.daemon.call("GET", f"/api/v1/runs/{self.hostile['id']}/standalone.cu").text
        self.assertIn(f"The run measured {self.hostile['latency']['cycles']} cycles", text)
        self.assertIn("on_the_host", text)
        self.assertNotRegex(re.sub(r'"(\\.|[^"\\\n])*"', "", text), "on_the_host|_ODD|a / b")

    def test_every_measured_run_has_a_file(self):
        statuses = [self.daemon.call("GET", f"/api/v1/runs/{run}/standalone.cu").status for run in self.ids]
        self.assertEqual(statuses, [200] * 25 + [409])

    @unittest.skipUnless(NVCC, "there is no nvcc")
    def test_it_builds_and_compiles_the_kernels_with_no_host_code_of_the_authors(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        _, built = build_standalone(self.daemon, self.hostile, folder)
        self.assertEqual(built.returncode, 0, built.stderr)
        env = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
        ran = subprocess.run([folder / "repeat"], cwd=folder, env=env, capture_output=True, text=True, check=False)
        self.assertEqual(ran.stdout, "Compiled the kernels.\n", ran.stderr)
        self.assertIn("CUDA error", ran.stderr)
        self.assertFalse((folder / "it_ran").exists())


if __name__ == "__main__":
    unittest.main()
