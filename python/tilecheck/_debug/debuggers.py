"""What tilecheck asks of the debuggers in this process: those built on `bdb`, and debugpy."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import weakref
from collections.abc import Iterator
from types import FrameType
from typing import Any

from .._reports import is_plumbing
from .frames import is_stand_in

#: A variable of each frame between the script and a kernel that is debugged.
HIDDEN = "__tilecheck_launch__"

#: The debugger that has last stopped in a kernel.
stepping = weakref.WeakSet[Any]()

real_path = functools.cache(os.path.realpath)


def is_tracing(tracer: object) -> bool:
    """`tracer` is what `sys.gettrace` gives on the thread in question."""
    monitoring = getattr(sys, "monitoring", None)
    return bool(tracer or (monitoring and monitoring.get_tool(monitoring.DEBUGGER_ID)))


def has_hook() -> bool:
    """Whether `breakpoint()` does anything."""
    is_off = os.environ.get("PYTHONBREAKPOINT") == "0" and not sys.flags.ignore_environment
    return not (is_off and sys.breakpointhook is sys.__breakpointhook__)


def breakpoints(tracer: object) -> list[tuple[str, int, str, int]]:
    """The file, line, condition and count to ignore of each that the user has set in a debugger."""
    if not is_tracing(tracer):
        return []
    found = []
    if bdb := sys.modules.get("bdb"):
        points = bdb.Breakpoint.bpbynumber
        found += [
            (each.file, each.line, each.cond, each.ignore)
            for each in points
            if each and each.enabled
        ]
    if (pydevd := sys.modules.get("pydevd")) and (editor := pydevd.get_global_debugger()):
        for file, lines in list(editor.breakpoints.items()):
            found += [(file, line, each.condition, 0) for line, each in list(lines.items())]
    return [(real_path(file), line, condition or "", n) for file, line, condition, n in found]


@contextlib.contextmanager
def hiding_launch(frame: FrameType | None) -> Iterator[None]:
    """Has `where`, `up` and `next` go straight from the kernel to the script that has led here."""
    cover_bdb()
    hidden = []
    while frame and is_plumbing(frame.f_code.co_filename) and frame.f_code.co_name != "main":
        frame.f_locals[HIDDEN] = True
        hidden.append(frame)
        frame = frame.f_back
    try:
        yield
    finally:
        # ipdb would remark on each of their lines.
        for frame in hidden:
            frame.f_trace = None


def stop_stepping() -> None:
    """As if the last command had been `continue`."""
    for debugger in list(stepping):
        debugger.set_continue()
    stepping.clear()


def is_hidden(frame: FrameType) -> bool:
    return is_plumbing(frame.f_code.co_filename) and HIDDEN in frame.f_locals


def serves_launch(frame: FrameType | None) -> bool:
    """Whether it is hidden, or is called by a frame that is."""
    while frame and not is_hidden(frame):
        frame = frame.f_back
    return frame is not None


@functools.cache
def cover_bdb() -> None:
    from bdb import Bdb

    get_stack, stop_here = Bdb.get_stack, Bdb.stop_here

    def get_shown_stack(debugger: Bdb, *arguments: Any) -> tuple[list[Any], int]:
        stack, index = get_stack(debugger, *arguments)
        kept = [i for i, (frame, _) in enumerate(stack) if i == index or not is_hidden(frame)]
        return [stack[i] for i in kept], kept.index(index) if kept else index

    def stop_if_shown(debugger: Bdb, frame: FrameType) -> bool:
        if not stop_here(debugger, frame):
            return False
        if is_stand_in(frame.f_code):
            stepping.clear()
            stepping.add(debugger)
            return True
        if not serves_launch(frame):
            return True
        if frame is debugger.stopframe:
            debugger.set_step()
        return False

    Bdb.get_stack, Bdb.stop_here = get_shown_stack, stop_if_shown  # type: ignore[assignment,method-assign]
