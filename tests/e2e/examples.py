"""The worked examples of the manual."""

import json
import re

from daemon import ROOT


def request_examples():
    """Each example's body, and a piece of SASS that every run of it must show."""
    text = "".join((ROOT / f"docs/{page}.md").read_text() for page in ("requests", "launches", "memory"))
    return [(json.loads(body), shows) for shows, body in re.findall(r"```json shows=(\S+)\n(.*?)```", text, re.S)]


def runs_of(daemon, body):
    answer = daemon.post(body).json
    return answer if isinstance(answer, list) else [answer]


def note_codes(run):
    return [note["code"] for note in run["notes"]]
