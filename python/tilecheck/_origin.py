"""`tilecheck.origin`: which launch wrote an element of a tensor, and how it made the value."""

from __future__ import annotations

import ctypes
import json
import math
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ._arrays import locate, width_of
from ._errors import Error, InconclusiveError
from ._history import history, version_of
from ._replay import CURE, Answer, search

#: Through how many launches a value is followed back.
MOST_EARLIER_LAUNCHES = 2


@dataclass(frozen=True)
class Origin:
    """Where an element came from. Printing it shows the chain of lines."""

    #: `stored`, `unwritten` if no store wrote it, or `overwritten` if something else has since.
    kind: str
    text: str
    #: As an entry of `origins` in the JSON of `tilecheck run`. Empty for `overwritten`.
    report: dict[str, Any]

    def __str__(self) -> str:
        return self.text

    __repr__ = __str__


class NoLaunch(InconclusiveError):
    """No launch that is kept could store to the tensor."""


def earlier_launches(answer: Answer, depth: int) -> Iterator[str]:
    """Follows one of the loads into the launch that stored its value: the first that is not
    finite, if there is one."""
    past = answer.past
    inputs = sorted(answer.found.inputs, key=lambda fields: math.isfinite(fields[-1]))
    for name, index, offset, width, bits, _ in inputs if depth else ():
        kept = past.kept[index]
        if not kept.identity or width != width_of(kept.dtype):
            continue
        try:
            older = search(
                past.records, past.position, kept.start + offset, kept.dtype, b"", kept.identity
            )
        except Error:
            continue
        if older and older.found.is_written and older.found.bits == bits:
            yield f"{name} has the value that an earlier launch stored: {older.past.heading()}\n"
            yield older.found.text
            yield from earlier_launches(older, depth - 1)
            return


def describe(answer: Answer) -> str:
    past, _, found = answer
    lines = [past.heading() + "\n", found.text, *earlier_launches(answer, MOST_EARLIER_LAUNCHES)]
    if not found.is_written and not history.is_whole:
        lines.append("a launch that is no longer kept may have written it")
    return "".join(lines).rstrip("\n")


def position_in(shape: Sequence[int], index: int | Sequence[int]) -> tuple[int, ...]:
    try:
        given = [operator.index(n) for n in (index if isinstance(index, Sequence) else [index])]
    except TypeError:
        raise Error(f"an index is a whole number or a tuple of them, not {index!r}") from None
    limits = [math.prod(shape)] if len(given) == 1 else shape
    if len(given) != len(limits) or any(
        not -n <= i < n for i, n in zip(given, limits, strict=True)
    ):
        raise Error(f"{index!r} is not an element of a tensor whose shape is {tuple(shape)}")
    if len(given) == 1:
        given = [given[0] // math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    return tuple(i % n for i, n in zip(given, shape, strict=True))


def origin(tensor: Any, index: int | Sequence[int]) -> Origin:
    """Says which store wrote an element of a tensor or an array, and which lines made its value.

    `index` has a number for each axis, or is one number that counts in row-major order. The launch
    is replayed, and no tensor changes. Raises `InconclusiveError` if it cannot tell.
    """
    __tracebackhide__ = True
    if not hasattr(tensor, "shape"):
        raise Error(f"origin takes a tensor or an array, not {type(tensor).__name__}")
    position = position_in(tensor.shape, index)
    buffer, address, view = locate("tensor", tensor)
    if view is None or buffer.is_on_gpu:
        raise InconclusiveError("the elements of this tensor cannot be followed")
    width = width_of(buffer.dtype)
    address += width * sum(map(operator.mul, position, view[1]))
    records = list(history.records)
    now = ctypes.string_at(address, width)
    answer = search(records, len(records), address, buffer.dtype, now)
    if answer is None:
        if history.is_whole:
            raise NoLaunch("no launch has had this tensor's memory to store to")
        raise NoLaunch(f"no launch that is still kept could store to this tensor; {CURE}")

    past, output, found = answer
    versions = {output.version, version_of(buffer.tensor)}
    has_changed = None not in versions and len(versions) > 1
    if found.bits != int.from_bytes(now, "little"):
        if not has_changed and past.has_live_inputs:
            raise InconclusiveError(
                f"the replay of {past.kernel.name} gives another value: the element, or an input "
                f"that was not copied, has changed since; {CURE}"
            )
        text = f"the element is no longer what {past.kernel.name} left there: PyTorch, or other "
        return Origin("overwritten", text + "code outside the kernels, has changed it since", {})
    text = describe(answer)
    if has_changed:
        again = " again, with the same value" * found.is_written
        text = (
            "PyTorch has changed the tensor in place since this launch, and may have written the "
            f"element{again}\n{text}"
        )
    kind = "stored" if found.is_written else "unwritten"
    return Origin(kind, text, json.loads(str(found)))
