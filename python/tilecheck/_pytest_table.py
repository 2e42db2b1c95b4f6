"""Fails a test whose launches have gone on after a bad cell of the table."""

from __future__ import annotations

import os
from collections import Counter, defaultdict

import pytest

from . import _tally
from ._table import Cell, deferred_in


class CellReporter:
    """It works in the process that runs the test, so that `xfail` and `-x` see the failure."""

    def __init__(self) -> None:
        # The cells of the test's children are there too.
        journal = next(reversed(_tally.journals.values()))
        self.reader = _tally.Reader(os.open(journal.path, os.O_RDONLY))
        self.seen: defaultdict[str, Counter[Cell]] = defaultdict(Counter)

    def take(self, test: str) -> list[Cell]:
        self.reader.update()
        new = self.reader.of(Cell, test) - self.seen[test]
        self.seen[test] += new
        return deferred_in(new)

    def fail_if_bad(self, item: pytest.Item) -> None:
        if cells := self.take(item.nodeid):
            pytest.fail("\n".join(cell.report() for cell in cells), pytrace=False)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        self.fail_if_bad(item)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> None:
        self.fail_if_bad(item)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """A test that has failed by itself need not fail again."""
        if report.failed or hasattr(report, "wasxfail"):
            self.take(report.nodeid)

    def pytest_unconfigure(self) -> None:
        os.close(self.reader.descriptor)
