"""Runs one file of unittest tests for ctest, which is told to show a skip if all of them were skipped."""

import sys
import unittest
from pathlib import Path

SKIPPED = 77


class Result(unittest.TextTestResult):
    passed = 0

    def addSuccess(self, test: unittest.TestCase) -> None:
        super().addSuccess(test)
        self.passed += 1


def main(script: Path) -> int:
    suite = unittest.defaultTestLoader.discover(str(script.parent), pattern=script.name)
    result = unittest.TextTestRunner(verbosity=2, resultclass=Result).run(suite)
    failed = len(result.failures) + len(result.errors) + len(result.unexpectedSuccesses)
    print(f"{result.passed} passed | {failed} failed | {len(result.skipped)} skipped", file=sys.stderr)
    if not result.wasSuccessful():
        return 1
    return 0 if result.passed else SKIPPED


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
