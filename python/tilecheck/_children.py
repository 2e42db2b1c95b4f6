"""Hands the session on to child processes.

An environment variable describes it, and `_startup/sitecustomize.py` has the child take it up.
tilecheck's own children, which need the real Triton and the real GPU, are not given the variable.
"""

from __future__ import annotations

import functools
import importlib
import json
import os
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

VARIABLE = "TILECHECK_SESSION"
STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_startup")
#: Of `Popen`, after the command.
ARGUMENTS_UP_TO_ENV = 10


class Handover(NamedTuple):
    #: The keywords of `enable`.
    settings: dict[str, Any]
    device: str
    #: The fields of each `_tally.Journal`.
    journals: list[Any]
    prefix: str = sys.prefix


def received() -> Handover | None:
    text = os.environ.get(VARIABLE)
    return Handover(**json.loads(text)) if text else None


def hand_over(handover: Handover) -> None:
    os.environ[VARIABLE] = json.dumps(handover._asdict(), default=os.fspath)
    os.environ["PYTHONPATH"] = with_startup(os.environ.get("PYTHONPATH"))


def with_startup(path: str | None) -> str:
    others = [folder for folder in path.split(os.pathsep) if folder != STARTUP] if path else []
    return os.pathsep.join([STARTUP, *others])


def covering(command: Any, given: Mapping[Any, Any] | None) -> Mapping[Any, Any] | None:
    """What to put in place of a command's environment, if anything. Tests often make their own."""
    variables = {os.fsdecode(k): v for k, v in (os.environ if given is None else given).items()}
    program = command[0] if isinstance(command, list | tuple) and command else None
    if isinstance(program, str | os.PathLike) and os.fspath(program) == sys.executable:
        variables.setdefault(VARIABLE, os.environ.get(VARIABLE, ""))
    if not variables.get(VARIABLE):
        return None
    variables["PYTHONPATH"] = with_startup(os.fsdecode(variables.get("PYTHONPATH", "")))
    return None if given is None and variables == os.environ else variables


def cover_subprocess(module: Any) -> None:
    start = module.Popen.__init__

    @functools.wraps(start)
    def start_covered(process: Any, args: Any, *rest: Any, **keywords: Any) -> None:
        if len(rest) < ARGUMENTS_UP_TO_ENV and (variables := covering(args, keywords.get("env"))):
            keywords["env"] = variables
        start(process, args, *rest, **keywords)

    module.Popen.__init__ = start_covered


class Messenger:
    """Travels with each `multiprocessing.Process`, and brings the session as it is at the start.
    The child of a fork server has the environment of an earlier time."""

    def __getstate__(self) -> str:
        return os.environ.get(VARIABLE, "")

    def __setstate__(self, text: str) -> None:
        is_left_to_startup = VARIABLE in os.environ and "tilecheck._session" not in sys.modules
        os.environ[VARIABLE] = text
        if not is_left_to_startup and (parent := received()):
            importlib.import_module("._session", __package__).follow(parent)


def cover_multiprocessing(module: Any) -> None:
    module.current_process()._config["tilecheck"] = Messenger()
