"""The archive of 26 runs on an H200 that opclock 0.1.0 wrote."""

import gzip
import json

from daemon import ROOT


def released_lines():
    with gzip.open(ROOT / "tests/released/0.1.0/export.jsonl.gz", "rt") as archive:
        return [json.loads(line) for line in archive]


def import_lines(daemon, lines):
    """Returns the ids of the runs among them."""
    archive = daemon.folder / "released.jsonl"
    archive.write_text("".join(json.dumps(line) + "\n" for line in lines))
    daemon.command("import", str(archive))
    return [line["run"]["id"] for line in lines if "run" in line]
