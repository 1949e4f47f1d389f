"""Rows of the catalogue against the plain kernels of hand_written.cu, on a real GPU. Prints both figures of each."""

import re
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from gpu_case import GpuCase, member
from nvcc import NVCC

SOURCE = Path(__file__).with_name("hand_written.cu")


@unittest.skipUnless(NVCC, "there is no nvcc")
class HandWritten(GpuCase):
    def test_the_rows_agree_within_eight_percent(self) -> None:
        self.need_hopper()
        titles = list(dict.fromkeys(re.findall(r'^  print\("(.*?)",', SOURCE.read_text(), re.M)))
        self.assertGreaterEqual(len(titles), 10)
        program = Path(self.enterContext(tempfile.TemporaryDirectory()), "hand_written")
        command = [NVCC, "-std=c++17", "-gencode=arch=compute_90a,code=sm_90a", "-o", program, SOURCE]
        with ThreadPoolExecutor() as pool:
            built = pool.submit(subprocess.check_call, command)
            runs = dict(zip(titles, self.batch(self.catalogue[title] for title in titles), strict=True))
            built.result()

        lines = [line.split("\t") for line in subprocess.check_output([program], text=True, timeout=20).splitlines()]
        self.assertEqual({title for title, _, _ in lines}, set(titles))
        for title, path, by_hand in lines:
            with self.subTest(title, figure=path, by_hand=by_hand):
                self.assert_measured(runs[title])
                found = member(runs[title], path)
                print(f"\n{title}, {path}: {found:g}, by hand {by_hand} ({found / float(by_hand) - 1:+.1%})", end="")
                self.assert_within(0.08, found, float(by_hand))
