"""Gives the summary of a pytest session: on the terminal, as JSON and in JUnit."""

from __future__ import annotations

import json
import os
from collections.abc import Generator
from typing import Any

import pytest

from . import _session, _tally
from ._summary import Section, counted, counts_of_test, summarize, write_json
from ._table import Cell, deferred_in
from ._tally import Found, Tally

FAILURES = ("failed", "xfailed")
ABORTED = (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR)


def begin_test(name: str) -> None:
    _tally.begin_test(name)
    _session.hand_over()


class TestNamer:
    """Has what a test, its fixtures and its children do count for that test."""

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, None, None]:
        begin_test(item.nodeid)
        yield
        begin_test("")


class Worker:
    """Of xdist. It counts in the controller's tally, unless it runs on another machine."""

    def __init__(self, config: Any) -> None:
        config.workeroutput["tilecheck_is_apart"] = _session.tally is not None


def outcome_of(report: pytest.TestReport) -> str:
    if hasattr(report, "wasxfail") and not report.failed:
        return "xfailed" if report.skipped else "xpassed"
    return report.outcome


class Reporter:
    def __init__(self, config: pytest.Config) -> None:
        self.config, self.settings = config, _session.settings
        self.outcomes: dict[str, str] = {}
        self.summary = Section([], {})
        self.finished = 0
        own = _session.tally
        if own and own.owner == os.getpid() and own.outcomes is None:
            self.tally = own
        else:
            # The session is a child's, or not the first of this process, as under `pytester`.
            self.tally = Tally()
            if config.option.tilecheck_summary_json:
                self.tally.json_path = self.settings.summary_json
            _session.declare_waivers()
            _session.hand_over()
        self.tally.outcomes = self.outcomes

    def pytest_unconfigure(self) -> None:
        if self.tally is not _session.tally:
            self.tally.close()
            _session.hand_over()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        test = report.nodeid
        # A test may have several reports of its call, one for each subtest.
        if (report.when == "call" or not report.passed) and self.outcomes.get(test) != "failed":
            self.outcomes[test] = outcome_of(report)
        if report.when == "teardown":
            self.tally.update()
            counts = counts_of_test(self.tally, test)
            report.user_properties += [(f"tilecheck.{key}", n) for key, n in counts.items()]
            report.user_properties += [
                (f"tilecheck.{found.verdict}", found.message)
                for found in self.tally.of(Found, test)
            ]

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        if error:
            self.tally.gaps.append(f"worker {node.gateway.id} crashed, and counts up to there")
        elif node.workeroutput.get("tilecheck_is_apart"):
            self.tally.gaps.append(f"worker {node.gateway.id} is out of reach, and is not counted")

    def pytest_runtest_logfinish(self) -> None:
        self.finished += 1

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.tally.gaps.append(f"{report.nodeid} could not be collected")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if (missed := session.testscollected - self.finished) > 0:
            self.tally.gaps.append(f"{counted(missed, 'test')} did not run to the end")
        elif session.exitstatus in ABORTED:
            self.tally.gaps.append("pytest stopped early")
        self.summary = summarize(self.tally, self.settings)
        # A launch outside any test, as at an import, has no test to fail.
        unreported = [t for t in self.tally.counts if self.outcomes.get(t) not in FAILURES]
        if not session.exitstatus and any(deferred_in(self.tally.of(Cell, t)) for t in unreported):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        fields = {key: value for key, value in self.summary.fields.items() if key != "tests"}
        for plugin in self.config.pluginmanager.get_plugins():
            # The fixture `record_testsuite_property` does the same, but not under xdist.
            if add := getattr(type(plugin), "add_global_property", None):
                add(plugin, "tilecheck.summary", "\n".join(self.summary.lines))
                for key, value in fields.items():
                    add(plugin, f"tilecheck.{key}", json.dumps(value))
        if self.tally.json_path is not None:
            write_json(self.tally.json_path, self.summary.fields)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.config.option.collectonly:
            return
        terminalreporter.section("tilecheck")
        here = f" {self.config.invocation_params.dir}{os.sep}"
        for line in self.summary.lines:
            terminalreporter.line(line.replace(here, " "))
