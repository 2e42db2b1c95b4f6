"""The worst element of a failed comparison, and where it came from."""

from __future__ import annotations

import contextlib
import itertools
import math
import operator
import sys
import textwrap
from typing import Any

import numpy

from ._arrays import DTYPES, width_of
from ._comparisons import Comparison, comparison_behind
from ._errors import Error
from ._history import history
from ._launch import Address
from ._origin import NoLaunch, describe, origin
from ._replay import CURE, Past, search

#: Among the outputs of so many launches, the original of a copy is looked for.
LATEST_LAUNCHES = 4
#: So many elements are compared at a time.
CHUNK = 1 << 20


def numbers_of(array: Any) -> Any:
    if isinstance(array, numpy.ndarray | numpy.generic):
        return array
    host = array.detach().cpu()
    is_narrow = host.is_floating_point() and host.element_size() < 4
    return (host.float() if is_narrow else host).numpy()


def widened(numbers: Any) -> Any:
    """In a type that holds them exactly, and their differences."""
    is_long = numbers.dtype.kind in "iu" and numbers.itemsize == 8
    return numbers.astype(numpy.result_type(numbers, numpy.longdouble if is_long else float))


def tolerances_of(comparison: Comparison, arrays: list[Any]) -> tuple[float, float]:
    rtol, atol = comparison.rtol, comparison.atol
    if rtol is None and atol is None and not any(isinstance(a, numpy.ndarray) for a in arrays):
        from torch.testing._comparison import default_tolerances

        rtol, atol = default_tolerances(*arrays)
    rtol, atol = (n if isinstance(n, int | float) else 0.0 for n in (rtol, atol))
    return rtol, atol


def worst_of(comparison: Comparison, arrays: list[Any]) -> tuple[int, ...] | None:
    """Of those outside the tolerance, the one with the greatest difference. A NaN is greatest."""
    if (shape := tuple(arrays[0].shape)) != tuple(arrays[1].shape):
        return None
    rows, tolerances = [array.reshape(-1) for array in arrays], tolerances_of(comparison, arrays)
    differences, positions = [], []
    for start in range(0, math.prod(shape), CHUNK):
        a, b = (widened(numbers_of(row[start : start + CHUNK])) for row in rows)
        is_close = numpy.isclose(a, b, *tolerances, comparison.equal_nan)
        if not is_close.all():
            own = numpy.where(is_close, -1, abs(a - b))
            differences.append(own.max())
            positions.append(start + own.argmax())
    if not positions:
        return None
    return tuple(map(int, numpy.unravel_index(positions[numpy.argmax(differences)], shape)))


def is_copy(copy: Any, original: Any) -> bool:
    """Whether converting `original` gives exactly the elements of `copy`."""
    if tuple(copy.shape) != tuple(original.shape):
        return False
    wanted = numbers_of(copy)
    if isinstance(copy, numpy.ndarray) or isinstance(original, numpy.ndarray):
        converted = numbers_of(original).astype(wanted.dtype)
    else:
        converted = numbers_of(original.to(copy.dtype))
    return bool(numpy.array_equal(converted, wanted, equal_nan=True))


def explain_output(past: Past, address: Address, array: Any, index: tuple[int, ...]) -> str:
    """Empty unless `array` has every value that the launch wrote to a tensor that has gone."""
    torch, kept = sys.modules["torch"], past.kept[address.buffer]
    is_freed = address.buffer in past.written and kept.identity and kept.owner() is None
    if not (is_freed and address.view and math.prod(address.view[0]) == math.prod(array.shape)):
        return ""
    (sizes, strides, _), width = address.view, width_of(kept.dtype)
    dtype = getattr(torch, next(name for name in DTYPES if DTYPES[name] == kept.dtype))
    copy = torch.as_tensor(array, device="cpu").detach().reshape(sizes)
    one, other = (
        torch.frombuffer(past.result(address.buffer, filler), dtype=dtype).as_strided(
            sizes, strides, address.offset // width
        )
        for filler in (0, 0xFF)
    )
    is_written = torch.from_numpy(numpy.isclose(numbers_of(one), numbers_of(other), 0, 0, True))
    # A tensor with one value could have come from anywhere.
    is_telling = len(numpy.unique(numbers_of(one[is_written]))) > 1
    if not (is_telling and is_copy(copy[is_written], one[is_written])):
        return ""
    position = numpy.unravel_index(numpy.ravel_multi_index(index, array.shape), sizes)
    place = kept.start + address.offset + width * int(sum(map(operator.mul, position, strides)))
    now = bytes(copy[position].to(dtype).reshape(1).view(torch.uint8).tolist())
    answer = search(past.records, past.position + 1, place, kept.dtype, now, kept.identity)
    return describe(answer) if answer and answer.found.is_written == is_written[position] else ""


def explain_side(comparison: Comparison, name: str, array: Any, index: tuple[int, ...]) -> str:
    """Empty if no kernel has to do with it."""
    originals = (each for caller in comparison.callers for each in caller.originals())
    copied = ((f"{name}, a copy of {text}", own) for text, own in originals if is_copy(array, own))
    for title, tensor in itertools.chain([(name, array)], copied):
        try:
            text = origin(tensor, index).text
        except NoLaunch:
            continue
        except Error as error:
            text = f"tilecheck cannot tell: {error}"
        return f"{title}:\n{textwrap.indent(text, '  ')}"
    return ""


def explain_temporary(comparison: Comparison, name: str, array: Any, index: tuple[int, ...]) -> str:
    """The same for a copy whose original no variable holds."""
    is_possible = any(caller.may_have_copied_result(array) for caller in comparison.callers)
    known = (own for caller in comparison.callers for _, own in caller.originals())
    if not (is_possible and "torch" in sys.modules) or any(
        own is not array and is_copy(array, own) for own in known
    ):
        return ""
    records = list(history.records)
    for position in reversed(range(len(records))[-LATEST_LAUNCHES:]):
        past = Past(records, position)
        for address in (a for a in past.launch.arguments if isinstance(a, Address)):
            with contextlib.suppress(Error):
                if text := explain_output(past, address, array, index):
                    title = f"{name} has the values of an output that has since been freed"
                    return f"{title}:\n{textwrap.indent(text, '  ')}"
    return ""


def explain(error: BaseException) -> str:
    """Empty unless the error comes from tensors whose elements differ."""
    if (comparison := comparison_behind(error)) is None:
        return ""
    for sides in comparison.pairs():
        if (index := worst_of(comparison, list(sides.values()))) is None:
            continue
        values = " and ".join(f"{name} is {numbers_of(a[index])!s}" for name, a in sides.items())
        parts = [text for side in sides.items() if (text := explain_side(comparison, *side, index))]
        if not parts:
            texts = (explain_temporary(comparison, *side, index) for side in sides.items())
            # Both sides fit an output whose only fault is what no store wrote.
            parts = found if len(found := list(filter(None, texts))) == 1 else []
        if not parts:
            if history.launches == history.launches_before_test:
                return ""
            parts = ["tilecheck cannot tell: neither tensor is known to be the output of a kernel"]
            parts += [] if history.is_whole else [f"not all launches are kept; {CURE}"]
        if comparison.is_vague:
            values += "; the tolerance could not be read, so this may be within it"
        return "\n".join([f"at {list(index)}, {values}", *parts])
    return ""
