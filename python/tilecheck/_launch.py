"""One launch: its grid, the allocations that its arguments point into, and the arguments."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ._arrays import Buffer, locate, width_of
from ._errors import Error
from ._views import View, has_element

MOST_PROGRAMS = (2**31 - 1, 65535, 65535)
#: Triton tells the compiler which addresses are multiples of this.
SPECIALISED_ALIGNMENT = 16


class Im2col(NamedTuple):
    """How a descriptor in im2col mode walks over its pixels. A case has the same keys."""

    lower_corner: tuple[int, ...]
    upper_corner: tuple[int, ...]
    element_strides: tuple[int, ...]


class Address(NamedTuple):
    buffer: int
    offset: int
    pads_with_nan: bool
    view: View | None = None
    im2col: Im2col | None = None


Argument = Address | int | float | None
Grid = tuple[int, int, int]


@dataclass(slots=True)
class Launch:
    grid: Grid
    buffers: list[Buffer]
    arguments: list[Argument]
    #: For each `Address`: its position in `arguments`, its parameter's name and its tensor's type.
    views: Sequence[tuple[int, str, str]] = ()
    #: The check, file and line of each finding that a waiver has let pass.
    waived: tuple[tuple[str, str, int], ...] = ()
    #: Takes each line that the kernel prints.
    print: Callable[[str], object] = print
    #: Whether it stops at breakpoints. Of all the runs of one launch, only the script's own does.
    stops: bool = False
    #: For a case that is saved later: the written bits that the buffers had before the launch.
    kept_bits: list[Buffer | None] | None = None

    def copy(self, indices: Collection[int]) -> Launch:
        """The other buffers are shared."""
        buffers = [each.copy() if i in indices else each for i, each in enumerate(self.buffers)]
        return replace(self, buffers=buffers, kept_bits=self.copy_written_bits())

    def copy_written_bits(self) -> list[Buffer | None]:
        if self.kept_bits is not None:
            return self.kept_bits
        return [(bits := buffer.written_bits()) and bits.copy() for buffer in self.buffers]

    def drop_views(self, positions: Iterable[int]) -> None:
        """These arguments stand for their whole buffers."""
        for position in positions:
            if isinstance(address := self.arguments[position], Address):
                self.arguments[position] = address._replace(view=None)

    def is_empty(self) -> bool:
        return 0 in self.grid

    def views_into(self, buffer: Buffer) -> list[tuple[int, str, str]]:
        """The offset, the name and the type of each argument that points into the buffer."""
        return [
            (address.offset, name, dtype)
            for position, name, dtype in self.views
            if isinstance(address := self.arguments[position], Address)
            and self.buffers[address.buffer].name == buffer.name
        ]

    def argument_at(self, buffer: int, offset: int) -> tuple[str, int]:
        """The name and the offset of the argument that a byte belongs to, or else of the last one
        before it."""
        found = [(False, 0, self.buffers[buffer].name)]
        for position, name, dtype in self.views:
            given = self.arguments[position]
            if isinstance(given, Address) and given.buffer == buffer and given.offset <= offset:
                element = (offset - given.offset) // width_of(dtype)
                found.append(
                    (bool(given.view and has_element(given.view, element)), given.offset, name)
                )
        _, start, name = max(found, key=lambda each: each[:2])
        return name, start

    def workspaces(self, scratch: Collection[str]) -> list[str]:
        """The buffers that only these parameters point into. Another's view may be an output."""
        return [
            buffer.name
            for buffer in self.buffers
            if buffer.name in scratch and all(v[1] in scratch for v in self.views_into(buffer))
        ]


def checked_grid(grid: int | Sequence[int]) -> Grid:
    try:
        sizes = [operator.index(n) for n in (grid if isinstance(grid, Iterable) else [grid])]
    except TypeError:
        sizes = []
    if not 1 <= len(sizes) <= 3:
        raise Error(f"the grid must be one to three whole numbers, not {grid!r}")
    x, y, z = [*sizes, 1, 1][:3]
    if min(sizes) < 0 or x > MOST_PROGRAMS[0] or y > MOST_PROGRAMS[1] or z > MOST_PROGRAMS[2]:
        raise Error(f"the grid {(x, y, z)} is outside CUDA's limits, 0 to {MOST_PROGRAMS}")
    return x, y, z


def descriptor_parts(name: str, descriptor: Any) -> list[tuple[str, str, Any]]:
    """The parameters that the IR has for a descriptor, as `bind` takes them."""
    if getattr(descriptor, "round_f32_to_tf32", False):
        raise Error(f"the descriptor `{name}` has round_f32_to_tf32, which is not supported")
    sizes = [(name, "value", int(size)) for size in (*descriptor.shape, *descriptor.strides)]
    return [(name, "descriptor", descriptor), *sizes]


def im2col_of(descriptor: Any) -> Im2col | None:
    if getattr(descriptor, "mode", "") != "im2col":
        return None
    lower, upper = descriptor.pixel_box_lower_corner, descriptor.pixel_box_upper_corner
    strides = descriptor.element_strides or [1] * len(descriptor.shape)
    return Im2col(*(tuple(map(int, numbers)) for numbers in (lower, upper, strides)))


def add_buffer(buffers: list[Buffer], new: Buffer) -> None:
    """Allocations that overlap become one, under the earliest name."""
    end = new.start + new.size
    touched = [old for old in buffers if old.start < end and new.start < old.start + old.size]
    if not touched:
        buffers.append(new)
        return
    first = touched[0]
    for other in (*touched[1:], new):
        start = min(first.start, other.start)
        first.size = max(first.start + first.size, other.start + other.size) - start
        first.start = start
        first.is_read_only &= other.is_read_only
    buffers[:] = [old for old in buffers if not any(old is gone for gone in touched[1:])]


def index_of(buffers: list[Buffer], own: Buffer) -> int:
    """Of the buffer that `own` has become a part of."""
    for index, buffer in enumerate(buffers):
        if buffer is own or (own.size and 0 <= own.start - buffer.start < buffer.size):
            return index
    raise AssertionError("every allocation has been added")


def bind(grid: Grid, given: Iterable[tuple[str, str, Any]]) -> Launch:
    """`given` has each parameter's name, its kind (value, pointer or descriptor) and its value."""
    buffers: list[Buffer] = []
    arguments: list[Any] = []
    pointers = []
    for name, kind, value in given:
        if kind != "value" and isinstance(value, int) and value == 0:
            value = None
        elif kind != "value" and value is not None:
            is_whole = kind == "descriptor" and hasattr(value, "block_shape")
            buffer, address, view = locate(name, value.base if is_whole else value)
            pads_with_nan = is_whole and getattr(value, "padding", "") == "nan"
            im2col = im2col_of(value) if is_whole else None
            pointers.append((len(arguments), buffer, address, pads_with_nan, view, im2col))
            add_buffer(buffers, buffer)
        arguments.append(value)

    # A buffer's base counts as aligned. Where it is not, an aligned address must still look so.
    indexes = [index_of(buffers, buffer) for _, buffer, *_ in pointers]
    for index, (_, _, address, *_) in zip(indexes, pointers, strict=True):
        excess = buffers[index].start % SPECIALISED_ALIGNMENT
        if excess and address % SPECIALISED_ALIGNMENT == 0:
            buffers[index].start -= excess
            buffers[index].size += excess
    for index, (position, _, address, pads, view, im2col) in zip(indexes, pointers, strict=True):
        arguments[position] = Address(index, address - buffers[index].start, pads, view, im2col)
    views = [(position, buffer.name, buffer.dtype) for position, buffer, *_ in pointers]
    return Launch(grid, buffers, arguments, views)
