"""What a launch leaves in its buffers, and where that differs between two configurations."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

import numpy

from ._arrays import Buffer
from ._case import Source
from ._launch import Launch

#: How far results may differ, as a share of an element's size plus its buffer's typical size.
#: The coarsest type that the kernel computes in decides.
TOLERANCES = {r"f8E\w+": 2**-2, "bf16": 2**-5, "(f16|tf32)": 2**-8, "f32": 2**-13, "f64": 2**-36}
#: Kernels mask with -1e4 or less. bf16 rounds that to 9984.
LEAST_MASK = 9984
#: The bits of the fraction, and the exponent's bias.
FLOAT8 = {"F8_E4M3": (3, 7), "F8_E5M2": (2, 15), "F8_E4M3FNUZ": (3, 8), "F8_E5M2FNUZ": (2, 16)}


class Part(NamedTuple):
    """The bytes of a buffer that are compared as one type."""

    name: str
    dtype: str
    start: int
    end: int


class Result(NamedTuple):
    parts: list[Part]
    before: bytes
    after: bytes


#: By the buffer's name.
Results = Mapping[str, Result]


def tolerance_of(source: Source) -> float:
    used = (
        share for kind, share in TOLERANCES.items() if re.search(rf"[<x ]{kind}\b", source.text)
    )
    return max(used, default=0.0)


def type_at_addresses(source: Source) -> str:
    """The narrowest float that a kernel makes pointers to. A wider one would hide elements."""
    pointees = re.findall(r"tt\.int_to_ptr .*!tt\.ptr<(\w+)>", source.text)
    return next((kind.upper() for kind in ("f16", "bf16", "f32", "f64") if kind in pointees), "U8")


def values_of(dtype: str, contents: bytes) -> Any:
    if dtype in FLOAT8:
        fraction_bits, bias = FLOAT8[dtype]
        bits = numpy.frombuffer(contents, numpy.uint8).astype(numpy.int32)
        exponent, fraction = (bits & 127) >> fraction_bits, bits % 2**fraction_bits
        size = (fraction / 2**fraction_bits + (exponent > 0)) * 2.0 ** (exponent.clip(1) - bias)
        return numpy.where(bits & 128, -size, size)
    width = 1 if dtype == "BOOL" else int(dtype.lstrip("BFIU")) // 8
    kind = "u" if dtype[0] == "B" else dtype[0].lower()
    values = numpy.frombuffer(contents, f"{kind}{width}", len(contents) // width)
    if dtype == "BF16":
        values = (values.astype(numpy.uint32) << 16).view(numpy.float32)
    return values.astype(numpy.float64) if "F" in dtype else values


def parts_of(
    buffer: Buffer, source: Source, launch: Launch, scratch: Collection[str]
) -> list[Part]:
    """Arguments may be views of one allocation. Each has the bytes from its address to the next
    argument's, and neighbours of one type make one part. A workspace has none."""
    views = launch.views_into(buffer) or [(0, buffer.name, type_at_addresses(source))]
    ends = [*sorted({offset for offset, _, _ in views}), buffer.size]
    parts: list[Part] = []
    for offset, end in itertools.pairwise(ends):
        start = 0 if offset == ends[0] else offset
        here = [view[1:] for view in views if view[0] == offset and view[1] not in scratch]
        if not here:
            continue
        # Floats that are also passed as bytes still round.
        name, dtype = max(here, key=lambda view: "F" in view[1])
        if parts and (parts[-1].dtype, parts[-1].end) == (dtype, start):
            parts[-1] = parts[-1]._replace(end=end)
        else:
            parts.append(Part(name, dtype, start, end))
    return parts


def typical_size(values: Any, before: Any) -> float:
    """Of what the kernel has computed. What it left alone may be junk, and a huge value that
    recurs may stand for a mask, as -1e30 does. Either would excuse any difference."""
    is_sized = numpy.isfinite(values) & (values != 0)
    is_computed = is_sized & (values != before)
    sizes = numpy.abs(values[is_computed if is_computed.any() else is_sized])
    if not sizes.size:
        return 0.0
    lesser = sizes[sizes < sizes.max()]
    is_masked = sizes.max() >= LEAST_MASK and 0 < lesser.size < sizes.size - 1
    return float(numpy.median(lesser if is_masked else sizes))


class Difference(NamedTuple):
    name: str
    elements: int
    #: Of the elements that differ by more than rounding explains.
    indexes: Any
    #: The first of those, in each result.
    ours: object
    theirs: object


def differences(ours: Result, theirs: Result, tolerance: float) -> Iterator[Difference]:
    if ours.after == theirs.after or len(ours.after) != len(theirs.after):
        return
    for name, dtype, start, end in ours.parts:
        with numpy.errstate(all="ignore"):
            own, other = (values_of(dtype, each.after[start:end]) for each in (ours, theirs))
            differs = own != other
            if "F" in dtype and differs.any():
                slack = tolerance * typical_size(other, values_of(dtype, theirs.before[start:end]))
                differs &= ~numpy.isclose(own, other, tolerance, slack, equal_nan=True)
        if (indexes := numpy.flatnonzero(differs)).size:
            yield Difference(name, own.size, indexes, own[indexes[0]], other[indexes[0]])
