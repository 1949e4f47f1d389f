"""Builds a run's stand-alone file as the comment at its top says."""

import os
import re
import shutil
import subprocess
from pathlib import Path


def find_nvcc():
    """The first nvcc that can compile. The one that conda installs beside ptxas cannot."""
    for folder in [*os.get_exec_path(), "/usr/local/cuda/bin"]:
        if nvcc := shutil.which("nvcc", path=folder):
            command = [nvcc, "-ptx", "-x", "cu", os.devnull, "-o", "-"]
            if subprocess.run(command, capture_output=True, check=False).returncode == 0:
                return nvcc
    return None


NVCC = find_nvcc()


def build_standalone(daemon, run, folder):
    """Returns the file's text and nvcc's outcome. The program is `repeat` in the folder."""
    text = daemon.call("GET", f"/api/v1/runs/{run['id']}/standalone.cu").text
    Path(folder, "repeat.cu").write_text(text)
    options = re.search(r"//   nvcc (.*) && ", text)[1].split()
    return text, subprocess.run([NVCC, *options], cwd=folder, capture_output=True, text=True, check=False)
