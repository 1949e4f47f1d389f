"""Adds up the test cases in ctest's JUnit report, which itself counts only whole programs."""

import re
import sys
from xml.etree import ElementTree

SUMMARIES = (
    re.compile(r"(\d+) passed \| *(\d+) failed \| *(\d+) skipped"),  # doctest and run_unittest.py
    re.compile(r" pass (\d+)\n.* fail (\d+)\n.*\n.* skipped (\d+)"),  # node --test
)


def counts(program: ElementTree.Element) -> tuple[int, int, int]:
    """A program that gives no summary counts as one case."""
    output = program.findtext("system-out", "")
    broke = program.find("failure") is not None
    for summary in SUMMARIES:
        if found := summary.search(output):
            passed, failed, skipped = map(int, found.groups())
            return passed, max(failed, broke), skipped
    if program.get("status") == "run":
        return 1, 0, 0
    return (0, 1, 0) if broke else (0, 0, 1)


if __name__ == "__main__":
    programs = [counts(program) for program in ElementTree.parse(sys.argv[1]).iter("testcase")]
    print("{} passed, {} failed, {} skipped".format(*map(sum, zip((0, 0, 0), *programs))))
