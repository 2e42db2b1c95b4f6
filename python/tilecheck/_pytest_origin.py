"""Adds to a failed comparison of tensors where its worst element came from."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Generator
from typing import Any

import pytest

from ._history import history

TITLE = "tilecheck: where the worst element came from"


class OriginReporter:
    """It works in the process that runs the test, while the test's frames are still there."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self) -> None:
        history.begin_test()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo or not (report := outcome.get_result()).failed:
            return
        if not (call.excinfo and call.excinfo.errisinstance(AssertionError) and history.records):
            return
        # pytest-timeout would end the session. It stops its timer after a failure, but later.
        if cancel := getattr(item.config.hook, "pytest_timeout_cancel_timer", None):
            cancel(item=item)
        # The failure is to be reported whatever happens here.
        with contextlib.suppress(Exception), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            from ._mismatch import explain

            if text := explain(call.excinfo.value):
                report.longrepr.addsection(TITLE, text)
