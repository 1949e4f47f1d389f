"""Builds a run's stand-alone file as the comment at its top says."""

import re
import shutil
import subprocess
from pathlib import Path

NVCC = shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin")


def build_standalone(daemon, run, folder):
    """Returns the file's text and nvcc's outcome. The program is `repeat` in the folder."""
    text = daemon.call("GET", f"/api/v1/runs/{run['id']}/standalone.cu").text
    Path(folder, "repeat.cu").write_text(text)
    options = re.search(r"//   nvcc (.*) && ", text)[1].split()
    return text, subprocess.run([NVCC, *options], cwd=folder, capture_output=True, text=True, check=False)
