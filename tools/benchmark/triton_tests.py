"""Runs a file of Triton's own tests under tilecheck, and counts what passes.

usage: triton_tests.py TEST_FILE [--every N] [--start K] [PYTEST_ARGUMENT...]

A test inspects generated code if its function mentions a compiled kernel's `asm`.
"""

from __future__ import annotations

import argparse
import collections
import inspect
import sys

import pytest


class Tally:
    def __init__(self, every: int, start: int) -> None:
        self.every, self.start = every, start
        self.inspects: dict[str, bool] = {}
        self.outcomes: dict[str, str] = {}

    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        items[:] = items[self.start :: self.every]
        functions = {item.function for item in items}
        inspecting = {one for one in functions if ".asm[" in inspect.getsource(one)}
        self.inspects = {item.nodeid: item.function in inspecting for item in items}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" or not report.passed:
            self.outcomes[report.nodeid] = report.outcome

    def show(self) -> None:
        groups = {"results only": [False], "inspect code": [True], "all": [False, True]}
        for title, kinds in groups.items():
            counts = collections.Counter(
                outcome for test, outcome in self.outcomes.items() if self.inspects[test] in kinds
            )
            passed, failed, skipped = counts["passed"], counts["failed"], counts["skipped"]
            share = passed / max(passed + failed, 1)
            print(f"{title}: {passed} passed ({share:.1%}), {failed} failed, {skipped} skipped")


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--start", type=int, default=0)
    options, rest = parser.parse_known_args()
    tally = Tally(options.every, options.start)
    status = pytest.main(["--tilecheck", "-q", "-p", "no:cacheprovider", *rest], plugins=[tally])
    tally.show()
    return int(status)


if __name__ == "__main__":
    sys.exit(main())
