"""A machine whose GPUs are those of tests/fake_driver."""

import shutil
from pathlib import Path

from daemon import OPCLOCK

ONE_GPU = "gpu 90 132 Fake H100\n"


def fake_machine(folder, description=ONE_GPU):
    """Sets `folder` up as that machine, and returns the environment in which a daemon finds it."""
    shutil.copy(OPCLOCK.parent / "fake_driver/libcuda.so.1", folder)
    Path(folder, "fake_driver.conf").write_text(description)
    return {"LD_LIBRARY_PATH": str(folder)}


def asking_for(fault):
    """The fields of a request whose kernels end in one of fake_kernels.cpp's faults."""
    return {"prelude": f"__device__ int opclock_fake_{fault};"}
