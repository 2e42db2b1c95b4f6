"""The pytest plugin: `--tilecheck`, and `--tilecheck-FLAG` for each flag."""

from __future__ import annotations

import pytest

from . import _session
from ._errors import Error
from ._pytest_summary import Reporter, TestNamer, Worker
from ._pytest_table import CellReporter
from ._session import enable_for_flags
from ._settings import FLAGS, keyword_of


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tilecheck")
    group.addoption("--tilecheck", action="store_true", help="run Triton's kernels on the CPU")
    for flag, form in FLAGS.items():
        group.addoption(f"--tilecheck-{flag}", **{**form, "dest": f"tilecheck_{keyword_of(flag)}"})


def enable_as_asked(options: object) -> None:
    given = {keyword_of(flag): getattr(options, f"tilecheck_{keyword_of(flag)}") for flag in FLAGS}
    is_implied = any(given.values()) or given["check_races"] is not None
    try:
        if is_implied or getattr(options, "tilecheck", False):
            enable_for_flags(given)
    except Error as error:
        raise pytest.UsageError(str(error)) from None


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may already ask for the GPU."""
    options = early_config.known_args_namespace
    if options.tilecheck_debug and options.capture != "no":
        raise pytest.UsageError("the debugger needs the terminal: give -s with --tilecheck-debug")
    enable_as_asked(options)


def pytest_configure(config: pytest.Config) -> None:
    enable_as_asked(config.option)
    _session.join_parent()
    if _session.device is not None:
        config.pluginmanager.register(TestNamer())
        is_worker = hasattr(config, "workerinput")
        config.pluginmanager.register(Worker(config) if is_worker else Reporter(config))
        if _session.settings.keep_going:
            config.pluginmanager.register(CellReporter())
