"""Runs a launch of the history again, on memory of its own."""

from __future__ import annotations

import ctypes
import mmap
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from . import _native, _session
from ._arrays import Buffer
from ._errors import InconclusiveError
from ._history import Allocation, RecordFields, Watch, history, version_of
from ._kernel import fields_of
from ._launch import Launch
from ._reports import error_of

#: How many launches that may have written an element are replayed.
MOST_REPLAYS = 32
CURE = "give --origins, or --tilecheck-origins to pytest, to keep more"


class Kept(NamedTuple):
    name: str
    dtype: str
    start: int
    size: int
    #: Of its contents before the launch.
    copy: int | None
    #: The address of its storage, or 0.
    identity: int
    watch: Watch | None

    @property
    def allocation(self) -> Allocation | None:
        return self.watch[0] if self.watch else None

    @property
    def version(self) -> int | None:
        return self.watch[1] if self.watch else None

    def owner(self) -> Any:
        return self.allocation.owner_of(self.start, self.size) if self.allocation else None


class Past:
    """A launch of the history."""

    def __init__(self, records: Sequence[RecordFields], position: int) -> None:
        self.records, self.position = records, position
        self.kernel, grid, arguments, views, kept, self.has_ended = records[position]
        self.kept = [Kept(*fields) for fields in kept]
        buffers = [Buffer(each.name, each.dtype, 0, each.size, None) for each in self.kept]
        self.launch = Launch(grid, buffers, arguments, views)
        self.read = self.kernel.buffers_behind(self.kernel.read, self.launch)
        self.written = self.kernel.writable(self.launch)
        self.has_live_inputs = False

    def outputs_at(self, address: int) -> Iterator[int]:
        return (i for i in self.written if 0 <= address - self.kept[i].start < self.kept[i].size)

    def is_stored_to_later(self, kept: Kept) -> bool:
        later = (Past(self.records, i) for i in range(self.position + 1, len(self.records)))
        return any(any(True for _ in past.outputs_at(kept.start)) for past in later)

    def input_of(self, kept: Kept, is_written: bool) -> Any:
        """What keeps alive an input that has no copy, if it is still as it was."""
        owner = kept.owner()
        counter = kept.allocation.counter if kept.allocation else None
        if is_written:
            fate = "the launch may have overwritten it"
        elif kept.allocation and owner is None:
            fate = "it has been freed"
        elif kept.version is None or version_of(counter) != kept.version:
            fate = "it may have changed"
        elif self.is_stored_to_later(kept):
            fate = "a later launch may have changed it"
        else:
            return owner
        copy = "was not copied" if kept.copy is None else "has made room for later copies"
        raise InconclusiveError(
            f"{self.kernel.name} cannot be replayed: `{kept.name}`, of {kept.size:,} bytes, "
            f"{copy}, and {fate}; {CURE}"
        )

    def rebuild(self) -> None:
        """Gives the buffers that the kernel reads their old contents, and the others zeros."""
        if not self.has_ended:
            raise InconclusiveError(f"the launch of {self.kernel.name} did not run to its end")
        for number, (kept, buffer) in enumerate(zip(self.kept, self.launch.buffers, strict=True)):
            # Pages that are never touched take no memory.
            flags = mmap.MAP_PRIVATE | getattr(mmap, "MAP_NORESERVE", 0)
            buffer.owner = mmap.mmap(-1, kept.size + 1, flags)
            buffer.start = ctypes.addressof(ctypes.c_char.from_buffer(buffer.owner))
            if number in self.read and (
                kept.copy is None or not history.keeper.read(kept.copy, kept.size, buffer.start)
            ):
                buffer.owner, buffer.start = self.input_of(kept, number in self.written), kept.start
                self.has_live_inputs = True

    def call(self, function: Callable[..., Any], fields: object, *rest: object) -> Any:
        launch, steps = self.launch, _session.settings.max_steps or 0
        try:
            return function(self.kernel.native, launch.grid, fields, launch.arguments, *rest, steps)
        except _native.Refusal as refusal:
            raise error_of(*refusal.args) from None

    def result(self, index: int, filler: int) -> memoryview:
        """What the launch leaves in a buffer. If it does not read it, `filler` is left between."""
        self.rebuild()
        buffer = self.launch.buffers[index]
        if index not in self.read:
            ctypes.memset(buffer.start, filler, buffer.size)
        self.call(_native.Kernel.rerun, fields_of(self.launch.buffers))
        return memoryview(buffer.owner)[: buffer.size]

    def provenance(self, index: int, offset: int, dtype: str, now: bytes) -> _native.Provenance:
        """If the launch neither reads the buffer nor writes the element, that is shown as `now`."""
        self.rebuild()
        fields, output = fields_of(self.launch.buffers), self.kept[index]
        if index not in self.read:
            self.launch.buffers[index].owner[offset : offset + len(now)] = now
            if (owner := output.owner()) is not None:
                live = Buffer("", "U8", output.start, output.size, owner)
                fields[index] = (*fields[index][:4], *live.unwritten())
        found: _native.Provenance = self.call(
            _native.provenance_of, fields, self.launch.views, index, offset, dtype
        )
        return found

    def heading(self) -> str:
        count = len(self.records) - self.position - 1
        age = f", {count} launch{'es' * (count > 1)} before the last" if count else ""
        return f"{self.kernel.name}, launched with the grid {self.launch.grid}{age}"


class Answer(NamedTuple):
    past: Past
    output: Kept
    found: _native.Provenance


def search(
    records: Sequence[RecordFields],
    end: int,
    address: int,
    dtype: str,
    now: bytes,
    identity: int = 0,
) -> Answer | None:
    """The last launch before `end` that wrote there, or else one that has left it out.

    With `identity`, the memory is that storage's, which may have been freed by now.
    """
    omissions: list[Answer] = []
    for position in reversed(range(end)):
        past = Past(records, position)
        for index in past.outputs_at(address):
            output = past.kept[index]
            is_freed = output.allocation and output.owner() is None
            if output.identity != identity if identity else is_freed:
                continue
            if len(omissions) == MOST_REPLAYS:
                raise InconclusiveError(
                    f"none of the last {MOST_REPLAYS} launches on that tensor wrote the element"
                )
            answer = Answer(
                past, output, past.provenance(index, address - output.start, dtype, now)
            )
            if answer.found.is_written:
                return answer
            # Memory that a kernel reaches by its address may since have gone to another tensor.
            omissions += [answer] if output.allocation else []
    return min(omissions, key=lambda answer: answer.found.is_outside_view, default=None)
