"""The archive of 26 runs on an H200 that opclock 0.1.0 wrote."""

import gzip
import json

from daemon import ROOT

RELEASE = ROOT / "tests/released/0.1.0"
ARCHIVE = gzip.decompress((RELEASE / "export.jsonl.gz").read_bytes())


def released_lines():
    return [json.loads(line) for line in ARCHIVE.splitlines()]


def import_lines(daemon, lines):
    """Returns the ids of the runs among them."""
    archive = daemon.folder / "released.jsonl"
    archive.write_text("".join(json.dumps(line) + "\n" for line in lines))
    daemon.command("import", str(archive))
    return [line["run"]["id"] for line in lines if "run" in line]
