"""Looks at a daemon's processes from outside."""

import os
from pathlib import Path


def status_of(pid):
    """Empty once the process has gone."""
    try:
        return Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return ""


def processor_seconds(pid):
    """0 once the process has gone."""
    try:
        times = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    except OSError:
        return 0
    return (int(times[11]) + int(times[12])) / os.sysconf("SC_CLK_TCK")


def children(pid):
    """Their names, by process id."""
    statuses = {int(path.name): status_of(path.name) for path in Path("/proc").glob("[0-9]*")}
    return {child: text.split()[1] for child, text in statuses.items() if f"\nPPid:\t{pid}\n" in text}
