"""Times the commands that read a history, on usual inputs and on large ones, start of the process included.

usage: command_line.py
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "e2e"))
from daemon import OPCLOCK, Daemon, environment


def median_ms(daemon: Daemon, *arguments: str) -> float:
    times = []
    for _ in range(9):
        start = time.perf_counter()
        subprocess.run(
            [OPCLOCK, *arguments], env=environment({"OPCLOCK_SERVER": daemon.url}), check=True, capture_output=True
        )
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def main() -> None:
    with Daemon() as daemon:
        short = [run["id"] for run in daemon.post({"expr": "a / N", "sweep": {"N": list(range(3, 53))}}).json]
        runs = [daemon.run(expr, type="double") for expr in ("tgamma(a) + pow(a, b)", "lgamma(a) + tan(b)")]
        long = [run["id"] for run in runs]
        sizes = " and ".join(str(len(run["sass"]["listing"])) for run in runs)
        for name, arguments in {
            "start and exit": ["--version"],
            "list 50 runs": ["list", "--limit", "50"],
            "show": ["show", short[0]],
            "compare 2 runs": ["compare", *short[:2]],
            "compare 50 runs": ["compare", *short],
            f"compare listings of {sizes} instructions": ["compare", *long],
            "compare 50 such listings": ["compare", *long * 25],
        }.items():
            print(f"{median_ms(daemon, *arguments):8.1f} ms  {name}")


if __name__ == "__main__":
    main()
