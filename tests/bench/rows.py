"""What speed.py and features.py share: choosing rows, timing them, and going on after one that fails."""

import argparse
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

Json = dict[str, Any]
Result = TypeVar("Result")


@dataclass
class Row:
    group: str
    name: str
    #: Takes the name, and prints the row.
    show: Callable[[str], None]


def parser_for(description: str, repeats: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="*", metavar="ROW", help="a group, or part of a row's name (default: all)")
    parser.add_argument("--list", action="store_true", help="list the rows with their groups, and time nothing")
    parser.add_argument("--repeats", type=int, choices=range(1, 100), metavar="N", default=repeats)
    return parser


def show_rows(rows: Iterable[Row], options: argparse.Namespace, prepare: Callable[[], None]) -> int:
    """Calls `prepare` before the first row. Returns the exit status."""

    def matches(row: Row, word: str) -> bool:
        return word == row.group if word in groups else word.lower() in row.name.lower()

    rows = list(rows)
    groups = {row.group for row in rows}
    if unknown := [word for word in options.only if not any(matches(row, word) for row in rows)]:
        raise SystemExit(f"No row matches {', '.join(unknown)}: see --list.")
    chosen = [row for row in rows if not options.only or any(matches(row, word) for word in options.only)]
    if options.list:
        print("\n".join(f"{row.group:<12}{row.name}" for row in chosen))
        return 0
    status, start = 0, time.perf_counter()
    prepare()
    for row in chosen:
        try:
            row.show(row.name)
        except Exception as error:
            print(f"{row.name}: FAILED: {str(error)[:600] or repr(error)}", flush=True)
            status = 1
    print(f"\nThis took {time.perf_counter() - start:.0f} s.")
    return status


def timed(action: Callable[[], Result]) -> tuple[float, Result]:
    """Milliseconds, and what the action returns."""
    # Work that the last action left behind, such as freeing processes, belongs to neither.
    time.sleep(0.03)
    start = time.perf_counter()
    result = action()
    return 1000 * (time.perf_counter() - start), result


def complete(run: Json) -> bool:
    """A run that gave up early must not pass for a fast one."""
    proved = run.get("verdict") == "verified"
    return proved and (run["status"] == "compiled" or bool(run["latency"] and run["throughput"]))


def require_complete(answer: Json | list[Json]) -> None:
    for run in answer if isinstance(answer, list) else [answer]:
        if not complete(run):
            raise RuntimeError(run.get("error") or [note["message"] for note in reversed(run["notes"])])
