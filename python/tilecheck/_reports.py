"""Turns the interpreter's reports into exceptions and warnings at the kernel's source line."""

from __future__ import annotations

import ast
import json
import linecache
import os
import re
import sys
import warnings
from collections.abc import Sequence
from types import TracebackType
from typing import TYPE_CHECKING

from . import _session
from ._errors import Error, InconclusiveError, KernelWarning, MismatchError, UndefinedError
from ._tally import Found, count

if TYPE_CHECKING:
    from . import _native

ERRORS: dict[str, type[Error]] = {
    "undefined": UndefinedError,
    "mismatch": MismatchError,
    "crash": MismatchError,
    "inconclusive": InconclusiveError,
}

#: As it is shown, its file, and its line or 0.
Place = tuple[str, str, int]
NOWHERE = ("", "", 0)

given: set[tuple[str, str]] = set()
#: The first wording of each fault and warning. The tally gets no other, and so stays small.
firsts: dict[Found, Found] = {}


def first_like(found: Found) -> Found:
    return firsts.setdefault(found.without_numbers(), found)


def count_fault(kernel: str, error: Error) -> None:
    """Every launch that fails comes here, since a test may swallow the exception."""
    message = str(error).partition("\n")[0]
    message = message if error._line[1] else f"{kernel}: {message}"
    count(first_like(Found(error.verdict, error.check, *error._line, message)))


def is_plumbing(path: str) -> bool:
    """Whether a frame lies on the way from here to the script, or from a launch to its kernel."""
    folders = [os.path.dirname(__file__)]
    if triton := sys.modules.get("triton"):
        folders += [os.path.join(triton.__path__[0], part) for part in ("runtime", "compiler")]
    return any(path.startswith(folder + os.sep) for folder in folders)


def error_of(verdict: _native.Verdict, context: str = "") -> Error:
    """`context` is a further line for the message."""
    lines = [verdict.message, *verdict.detail.splitlines(), *context.splitlines()]
    error = ERRORS.get(verdict.kind, Error)("\n  ".join(lines), json.loads(str(verdict)))
    error.check, error._is_race = verdict.check, verdict.is_race
    error._line = next(iter(verdict.stack), NOWHERE)[1:]
    traceback = None
    for _, path, line in verdict.stack:
        traceback = with_frame_at(path, line, traceback)
    return error.with_traceback(traceback)


def with_frame_at(path: str, line: int, inner: TracebackType | None) -> TracebackType | None:
    """Puts a frame that stands for a line of a kernel around `inner`, if the line can be shown.

    Debuggers and formatters look up the frame's last instruction, so the frame really raises an
    exception, in a statement that spans the line.
    """
    text = linecache.getline(path, line).rstrip().encode()
    if not text:
        return inner
    name, start = "<kernel>", line
    for number in range(line, 0, -1):
        if definition := re.match(r"\s*def\s+(\w+)", linecache.getline(path, number)):
            name, start = definition[1], number
            break
    tree = ast.parse("raise Exception")
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.expr):
            node.lineno = node.end_lineno = line - start + 1
            node.col_offset, node.end_col_offset = len(text) - len(text.lstrip()), len(text)
    try:
        exec(compile(tree, path, "exec").replace(co_name=name, co_firstlineno=start), {}, {})
    except Exception as raised:
        own = raised.__traceback__ and raised.__traceback__.tb_next
    assert own
    return TracebackType(inner, own.tb_frame, own.tb_lasti, line)


def warn_all(found: Sequence[tuple[Place, str, str]]) -> None:
    """Takes the warnings of a launch, each with its place and its check.

    Another launch or specialisation gives the same warning with other numbers. That is counted, but
    not shown. A filter may make an exception of one, so the counting comes first.
    """
    for each in {
        first_like(Found("warning", check, path, line, f"{shown}: {message}" if shown else message))
        for (shown, path, line), message, check in found
    }:
        count(each)
    for (shown, path, line), message, _ in found:
        key = (shown, re.sub(r"-?\d+", "", message))
        if key not in given:
            given.add(key)
            warnings.warn_explicit(message, KernelWarning, path or "tilecheck", line)


def warn_or_raise(kernel: str, place: Place, message: str, check: str) -> None:
    """For a check that is not the interpreter's."""
    __tracebackhide__ = True
    if not _session.settings.strict:
        return warn_all([(place, message, check)])
    shown, path, line = place
    report = {"verdict": "undefined", "message": f"{shown}: {message}", "place": shown}
    error = UndefinedError(f"{report['message']}\n  without --strict this is a warning", {**report})
    error.check, error._line = check, (path, line)
    count_fault(kernel, error)
    raise error.with_traceback(with_frame_at(path, line, None))


def warn_once(message: str) -> None:
    """Of a check that was not made."""
    if _session.settings.strict:
        raise InconclusiveError(f"{message}\n  without --strict this is a warning")
    warn_all([(NOWHERE, message, "")])


def note(text: str) -> None:
    print(f"tilecheck: {text}", file=sys.stderr)
