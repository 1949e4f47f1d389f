#!/usr/bin/env python3
"""Times each feature through a daemon, on usual inputs and on large ones.

A time is the median of --repeats, or of a third as many where one takes seconds. A command's includes the start of its
process. Each request is new, and is also shown as a multiple of a scalar expression's time. The targets for a header's
first use need nvcc's toolkit. $OPCLOCK names the executable.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

import feature_requests as requests  # noqa: E402
from daemon import OPCLOCK, Daemon, environment  # noqa: E402
from nvcc import NVCC  # noqa: E402
from other_ways import OtherWays  # noqa: E402
from rows import Json, Row, parser_for, require_complete, show_rows, timed  # noqa: E402
from workloads import fresh, scalars  # noqa: E402

Action = Callable[[], object]
# Long enough for the daemon to have a spare context again, as it has for a person at a keyboard.
PAUSE_S = 0.7


def post(daemon: Daemon, request: Json, status: int = 200) -> None:
    reply = daemon.post(fresh(json.dumps(request)).encode(), "?wait=600")
    if status == 200:
        require_complete(reply.json)
    assert reply.status == status, reply.text


class Features:
    def __init__(self, options: argparse.Namespace, stack: ExitStack):
        self.options, self.stack = options, stack
        self.repeats: int = options.repeats
        self.few = max(1, self.repeats // 3)

    def warm_daemon(self, *options: str) -> Daemon:
        daemon = self.stack.enter_context(Daemon(*options))
        post(daemon, requests.SCALAR)
        time.sleep(PAUSE_S)
        return daemon

    def start(self) -> None:
        self.daemon = self.warm_daemon()
        print(f"{'':<46}{'HTTP':>10}{'x scalar':>10}{'command':>12}{'target':>12}")

    @cached_property
    def scalar_ms(self) -> float:
        return self.median_ms(partial(post, self.daemon, requests.SCALAR), 3 * self.repeats)

    @cached_property
    def catalogue(self) -> dict[str, Json]:
        return {row["title"]: row for row in self.daemon.get("/api/v1/catalogue")}

    @cached_property
    def other_ways(self) -> OtherWays:
        return OtherWays(self.daemon.folder, self.daemon.run("a + b")["arch"], has_gpu=False)

    @cached_property
    def short_runs(self) -> list[str]:
        return [run["id"] for run in self.daemon.run("a / N", sweep={"N": list(range(3, 53))})]

    @cached_property
    def long_runs(self) -> list[str]:
        """Of about 1,000 instructions each."""
        forms = ("tgamma(a) + pow(a, b + {})", "lgamma(a) + tan(b + {})")
        batch = [{"expr": forms[k % 2].format(k), "type": "double"} for k in range(self.options.long)]
        return [run["id"] for run in self.daemon.post(batch).json]

    def median_ms(self, action: Action, repeats: int = 0) -> float:
        return median(timed(action)[0] for _ in range(repeats or self.repeats))

    def command(self, *arguments: str, given: str = "", statuses: tuple[int, ...] = (0,)) -> None:
        env = environment({"OPCLOCK_SERVER": self.daemon.url})
        done = subprocess.run([OPCLOCK, *arguments], env=env, input=given, capture_output=True, text=True, check=False)
        assert done.returncode in statuses, done.stderr + done.stdout

    def print_row(
        self, name: str, http_ms: float = 0, command_ms: float = 0, target_ms: float = 0, is_run: bool = True
    ) -> None:
        """Zeros are left out. The target and the multiple are for the time over HTTP, if there is one."""
        judged_ms = http_ms or command_ms
        cells = [
            f"{http_ms:>7.0f} ms" if http_ms else " " * 10,
            f"{judged_ms / self.scalar_ms:>10.2f}" if is_run else " " * 10,
            f"{command_ms:>9.0f} ms" if command_ms else " " * 12,
            f"{target_ms:>9.0f} ms  {'met' if judged_ms <= target_ms else 'MISSED'}" if target_ms else "",
        ]
        print(f"{name:<46}{''.join(cells)}".rstrip(), flush=True)

    def both_ways(self, request: Json, name: str, fails: bool = False) -> None:
        def command() -> None:
            self.command("run", "--file", "-", given=fresh(json.dumps(request)), statuses=(int(fails),))

        http = partial(post, self.daemon, request, 422 if fails else 200)
        self.print_row(
            name, self.scalar_ms if request is requests.SCALAR else self.median_ms(http), self.median_ms(command)
        )

    def over_http(self, request: Json, name: str, repeats: int = 0) -> None:
        http_ms = self.median_ms(partial(post, self.daemon, request), repeats)
        self.print_row(name, http_ms, target_ms=requests.TARGETS_MS.get(name, 0))

    def beside_a_scalar(self, request: Json | str, name: str) -> None:
        target_ms = 0 if name == requests.LADDER else 2 * self.scalar_ms
        new = requests.made_new(self.catalogue[request] if isinstance(request, str) else request)
        self.print_row(name, self.median_ms(partial(post, self.daemon, new)), target_ms=target_ms)

    def after_a_store(self, name: str) -> None:
        target_ms = 2 * self.scalar_ms
        times = []
        for _ in range(self.repeats):
            time.sleep(PAUSE_S)
            post(self.daemon, requests.STORE)
            times.append(timed(partial(post, self.daemon, requests.SCALAR))[0])
        self.print_row(name, median(times), target_ms=target_ms)

    def library(
        self, library: requests.Library, name: str, send: Callable[[Json], None], column: str = "http_ms"
    ) -> None:
        include = f"#include <{library.header}>\n"
        request = dict(library.request)

        def first_use() -> None:
            request["prelude"] = fresh("#define BENCH_{n}\n") + include + library.request.get("prelude", "")
            send(request)

        pass_ms = 0.0
        if NVCC and library.plain:
            folders = [self.options.cutlass] if self.options.cutlass else []
            pass_ms = self.median_ms(partial(self.other_ways.header_pass, include, folders), self.few)
        self.print_row(f"{name}, first use", **{column: self.median_ms(first_use, self.few)}, target_ms=1.2 * pass_ms)
        self.print_row(f"{name}, later", **{column: self.median_ms(partial(send, request))}, target_ms=300)

    def from_the_toolkit(self, library: requests.Library, name: str) -> None:
        self.library(library, name, partial(post, self.daemon))

    def with_cutlass(self, show: Callable[[str], None], name: str) -> None:
        if self.options.cutlass:
            show(name)
        else:
            print(f"{name}: skipped without --cutlass")

    def from_a_folder(self, name: str) -> None:
        self.library(requests.GELU, name, partial(post, self.warm_daemon("--include-folder", self.options.cutlass)))

    def sent_as_files(self, name: str) -> None:
        def send(request: Json) -> None:
            fields = [fresh(request["expr"]), "--prelude", request["prelude"], "--arg", *request["args"]]
            self.command("run", "-I", self.options.cutlass, *fields)

        self.library(requests.CUTE, name, send, "command_ms")

    def read(self, name: str, path: str, *arguments: str, repeats: int = 0) -> None:
        def call() -> None:
            reply = self.daemon.call("GET", "/api/v1/" + path)
            assert reply.status == 200, reply.text

        command = partial(self.command, *arguments)
        self.print_row(name, self.median_ms(call, repeats), self.median_ms(command, repeats), is_run=False)

    def list_runs(self, search: str, name: str) -> None:
        limit = str(len(self.short_runs))
        self.read(name, f"runs?q={search}&limit={limit}", "list", *search.split(), "--limit", limit)

    def show(self, name: str, run: str, part: str, *options: str) -> None:
        self.read(name, f"runs/{run}{part}", "show", run, *options)

    def compare(self, name: str, ids: list[str], repeats: int = 0) -> None:
        self.read(name, "compare?runs=" + ",".join(ids), "compare", *ids, repeats=repeats)

    def command_only(self, name: str, action: Action, repeats: int = 0) -> None:
        self.print_row(name, command_ms=self.median_ms(action, repeats), is_run=False)

    def check(self, cases: int) -> None:
        self.command("check", "-", given=json.dumps(scalars(cases)))

    def export_and_import(self, _: str) -> None:
        archive = str(self.daemon.folder / "history")
        said = self.daemon.command("export", archive)
        folders = (str(self.daemon.folder / f"copy{number}") for number in count())
        export = partial(self.daemon.command, "export", "-")
        self.command_only(f"export ({(said.stdout + said.stderr).strip()})", export, self.few)
        self.command_only("import of that", lambda: self.command("import", archive, "--data", next(folders)), self.few)

    def rows(self) -> Iterator[Row]:
        yield Row("requests", "a scalar expression", partial(self.both_ways, requests.SCALAR))
        yield Row("requests", "a compile error", partial(self.both_ways, {"expr": "a / missing{n}()"}, fails=True))
        for name, request in requests.USUAL.items():
            yield Row("requests", name, partial(self.over_http, request))
        yield Row("requests", "a sweep of 10", partial(self.over_http, requests.sweep(10)))
        if points := self.options.sweep:
            large = partial(self.over_http, requests.sweep(points), repeats=self.few)
            yield Row("requests", f"a sweep of {points:,}", large)

        for group, chosen in (("launches", requests.LAUNCHES), ("memory", requests.MEMORY)):
            for name, request in chosen.items():
                yield Row(group, name, partial(self.beside_a_scalar, request))
        yield Row("memory", "a run after one that stored to global memory", self.after_a_store)
        yield Row("memory", "stores to global memory, one after another", partial(self.over_http, requests.STORE))

        for name, library in requests.LIBRARIES.items():
            yield Row("headers", name, partial(self.from_the_toolkit, library))
        yield Row("cutlass", "CUTLASS's GELU from a folder", partial(self.with_cutlass, self.from_a_folder))
        yield Row("cutlass", "a CuTe tensor sent as files", partial(self.with_cutlass, self.sent_as_files))

        reading: dict[str, Callable[[str], None]] = {
            "list 50 runs": partial(self.list_runs, ""),
            "search": partial(self.list_runs, "N"),
            "show a run": lambda name: self.show(name, self.short_runs[0], ""),
            "show a long run": lambda name: self.show(name, self.long_runs[0], "", "--sass", "annotated"),
            "its stand-alone file": lambda name: self.show(
                name, self.long_runs[0], "/standalone.cu", "--part", "standalone"
            ),
            "compare 2 runs": lambda name: self.compare(name, self.short_runs[:2]),
            "compare 50 runs": lambda name: self.compare(name, self.short_runs),
            "compare 2 long runs": lambda name: self.compare(name, self.long_runs[:2]),
            f"compare {self.options.long} long runs": lambda name: self.compare(name, self.long_runs, self.few),
        }
        for name, show in reading.items():
            yield Row("reading", name, show)

        doctor = partial(self.command, "doctor", statuses=(0, 1))
        yield Row("commands", "check 10 cases", partial(self.command_only, action=partial(self.check, 10)))
        many = partial(self.command_only, action=partial(self.check, 100), repeats=self.few)
        yield Row("commands", "check 100 cases", many)
        yield Row("commands", "doctor", partial(self.command_only, action=doctor, repeats=self.few))
        yield Row("commands", "export and import", self.export_and_import)


def main() -> int:
    parser = parser_for(__doc__, repeats=3)
    parser.add_argument("--sweep", type=int, default=100, help="runs in the large sweep; 0 leaves it out")
    parser.add_argument("--long", type=int, default=10, help="runs of 1,000 instructions to compare")
    parser.add_argument("--cutlass", metavar="FOLDER", help="the folder that holds cutlass/ and cute/")
    options = parser.parse_args()
    with ExitStack() as stack:
        features = Features(options, stack)
        return show_rows(features.rows(), options, features.start)


if __name__ == "__main__":
    sys.exit(main())
