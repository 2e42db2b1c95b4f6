"""Runs another project's tests under tilecheck, and counts what passes.

usage: suite.py [--sample N] [--seed K] [--outcomes FILE] PYTEST_ARGUMENT...

--sample shuffles the tests, and stops after N that do not skip themselves. --outcomes keeps each
test's outcome in FILE, and a later run with the same file goes on where this one ended.
"""

from __future__ import annotations

import argparse
import collections
import json
import os
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest


class Sample:
    def __init__(self, size: int | None, seed: int, path: Path) -> None:
        self.size, self.seed = size, seed
        lines = path.read_text().splitlines() if path.is_file() else []
        self.outcomes: dict[str, str] = {
            one["test"]: one["outcome"] for one in map(json.loads, lines)
        }
        self.file = path.open("a", buffering=1)

    def keep(self, test: str, outcome: str, **more: object) -> None:
        self.outcomes[test] = outcome
        print(json.dumps({"test": test, "outcome": outcome, **more}), file=self.file)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if self.size:
            items.sort(key=lambda item: item.nodeid)
            random.Random(self.seed).shuffle(items)

    def due(self, items: list[pytest.Item]) -> Iterator[pytest.Item]:
        ran = 0
        for item in items:
            if ran == self.size:
                return
            if item.nodeid not in self.outcomes:
                yield item
            ran += self.outcomes[item.nodeid] != "skipped"

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        for item in self.due(session.items):
            # This stands if the test takes the process with it.
            self.keep(item.nodeid, "crashed")
            item.config.hook.pytest_runtest_protocol(item=item, nextitem=None)
            # Some tests leave it set, which matters only in a shuffled order.
            if self.size and (torch := sys.modules.get("torch")):
                torch.set_default_device(None)
        return True

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" or not report.passed:
            why = report.longreprtext[-3000:]
            self.keep(report.nodeid, report.outcome, seconds=round(report.duration, 1), why=why)

    def show(self) -> None:
        counts = collections.Counter(self.outcomes.values())
        share = counts["passed"] / max(counts.total() - counts["skipped"], 1)
        others = "".join(f", {n} {outcome}" for outcome, n in counts.items() if outcome != "passed")
        print(f"{counts['passed']} passed ({share:.1%}){others}")


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__, allow_abbrev=False)
    parser.add_argument("--sample", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--outcomes", type=Path, default=os.devnull)
    options, rest = parser.parse_known_args()
    sample = Sample(options.sample, options.seed, options.outcomes)
    # As under `python -m pytest`.
    sys.path[0] = os.getcwd()
    status = pytest.main(["--tilecheck", "-q", "-p", "no:cacheprovider", *rest], plugins=[sample])
    sample.show()
    return int(status)


if __name__ == "__main__":
    sys.exit(main())
