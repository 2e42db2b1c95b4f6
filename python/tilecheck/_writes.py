"""Which store of a launch wrote a byte."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from . import _native, _session
from ._addresses import Translation
from ._kernel import Kernel, fields_of
from ._launch import Grid, Launch, index_of
from ._reports import error_of


class Write(NamedTuple):
    #: As it is shown, its file, and its line or 0.
    place: tuple[str, str, int]
    op: str
    program: Grid
    #: Empty for a scalar.
    lane: tuple[int, ...]


def for_replay(kernel: Kernel, launch: Launch, buffer: int, offset: int) -> tuple[Launch, int, int]:
    """The same launch and byte, as the interpreter takes them."""
    if kernel.takes_addresses:
        translation, own = Translation(launch), launch.buffers[buffer]
        buffer = index_of(translation.original, own)
        offset += own.start - translation.original[buffer].start
        launch = translation.launch
    writable = kernel.writable(launch)
    buffers = [
        each.copy() if each.is_read_only and index in writable else each
        for index, each in enumerate(launch.buffers)
    ]
    return replace(launch, buffers=buffers), buffer, offset


def last_write(kernel: Kernel, launch: Launch, buffer: int, offset: int) -> Write | None:
    """Runs the launch to find the last store or atomic to a byte, and puts its memory back."""
    launch, buffer, offset = for_replay(kernel, launch, buffer, offset)
    fields, steps = fields_of(launch.buffers), _session.settings.max_steps or 0
    try:
        found = _native.last_write(
            kernel.native, launch.grid, fields, launch.arguments, buffer, offset, steps
        )
    except _native.Refusal as refusal:
        raise error_of(*refusal.args) from None
    if found is None:
        return None
    place, op, (x, y, z), lane = found
    return Write(place, op, (x, y, z), tuple(lane))
