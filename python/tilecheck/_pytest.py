"""The pytest plugin: `--tilecheck`, and `--tilecheck-FLAG` for each flag."""

from __future__ import annotations

import sys

import pytest

from . import _session
from ._errors import Error
from ._pytest_origin import OriginReporter
from ._pytest_summary import Reporter, TestNamer, Worker
from ._pytest_table import CellReporter
from ._session import enable_for_flags
from ._settings import FLAGS, LINE, keyword_of, with_bare_debug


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


def pytest_load_initial_conftests(early_config: pytest.Config, args: list[str]) -> None:
    """A conftest.py may already ask for the GPU."""
    options = early_config.known_args_namespace
    # What `--tilecheck-debug` has taken so far may be a test.
    args[:] = with_bare_debug(args, "--tilecheck-debug")
    for index, word in enumerate(options.tilecheck_debug or ()):
        if word and not LINE.fullmatch(word) and word in args:
            options.file_or_dir.append(word)
            options.tilecheck_debug[index] = ""
    enable_as_asked(options)


def pytest_configure(config: pytest.Config) -> None:
    enable_as_asked(config.option)
    _session.join_parent()
    if _session.device is not None:
        _session.keeps_variables = config.getoption("usepdb", False)
        config.pluginmanager.register(TestNamer())
        is_worker = hasattr(config, "workerinput")
        config.pluginmanager.register(Worker(config) if is_worker else Reporter(config))
        config.pluginmanager.register(OriginReporter())
        if _session.settings.keep_going:
            config.pluginmanager.register(CellReporter())


def pytest_enter_pdb(config: pytest.Config) -> None:
    """The message of the fault is among what has been captured."""
    if _session.settings.debug and (capture := config.pluginmanager.getplugin("capturemanager")):
        out, err = capture.read_global_capture()
        sys.stdout.write(out + err)
