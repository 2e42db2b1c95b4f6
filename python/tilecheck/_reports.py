"""Turns the interpreter's reports into exceptions and warnings at the kernel's source line."""

from __future__ import annotations

import json
import linecache
import re
import sys
import warnings
from types import TracebackType
from typing import Any

from ._errors import Error, InconclusiveError, KernelWarning, MismatchError, UndefinedError

ERRORS: dict[str, type[Error]] = {
    "undefined": UndefinedError,
    "mismatch": MismatchError,
    "crash": MismatchError,
    "inconclusive": InconclusiveError,
}
PLACE = re.compile(r"(.+):(\d+):\d+")

given: set[tuple[str, str]] = set()


def error_of(verdict: str, context: str = "") -> Error:
    """`verdict` is JSON. `context` is a further line for the message."""
    report: dict[str, Any] = json.loads(verdict)
    detail: str = report.get("detail", "")
    lines = [*detail.splitlines(), *context.splitlines()]
    error = ERRORS.get(report["verdict"], Error)("\n  ".join([report["message"], *lines]), report)
    traceback = None
    for place in [error.place, *re.findall(r"^called from (.*)", detail, re.MULTILINE)]:
        traceback = with_frame_at(place, traceback)
    return error.with_traceback(traceback)


def with_frame_at(place: str, inner: TracebackType | None) -> TracebackType | None:
    """Puts a frame that stands for a line of a kernel around `inner`, if the line can be shown."""
    match = PLACE.fullmatch(place)
    if not match or not linecache.getline(match[1], int(match[2])):
        return inner
    path, line = match[1], int(match[2])
    name, start = "<kernel>", line
    for number in range(line, 0, -1):
        if definition := re.match(r"\s*def\s+(\w+)", linecache.getline(path, number)):
            name, start = definition[1], number
            break
    code = compile("\n" * (line - start) + "frame()", path, "eval")
    frame = eval(code.replace(co_name=name, co_firstlineno=start), {"frame": sys._getframe})
    return TracebackType(inner, frame, -1, line)


def warn_once(place: str, message: str) -> None:
    """Another launch or specialisation gives the same warning with other numbers."""
    key = (place, re.sub(r"-?\d+", "", message))
    if key in given:
        return
    given.add(key)
    if match := PLACE.fullmatch(place):
        warnings.warn_explicit(message, KernelWarning, match[1], int(match[2]))
    else:
        warnings.warn_explicit(message, KernelWarning, place or "tilecheck", 0)


def note(text: str) -> None:
    print(f"tilecheck: {text}", file=sys.stderr)
