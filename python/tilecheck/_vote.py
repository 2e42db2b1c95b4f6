"""Compares the results of a kernel's configurations, and finds those that are the odd ones."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy

from ._case import Source

#: How far results may differ, as a share of an element's size plus its buffer's typical size.
#: The coarsest type that the kernel computes in decides.
TOLERANCES = {r"f8E\w+": 2**-2, "bf16": 2**-5, "(f16|tf32)": 2**-8, "f32": 2**-13, "f64": 2**-36}
#: The bits of the fraction, and the exponent's bias.
FLOAT8 = {"F8_E4M3": (3, 7), "F8_E5M2": (2, 15), "F8_E4M3FNUZ": (3, 8), "F8_E5M2FNUZ": (2, 16)}
DOT_OF_F32 = re.compile(r"tt\.dot .* : tensor<[\dx]+f32\b")

#: The type and the contents of each buffer, by its name.
Results = Mapping[str, tuple[str, bytes]]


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


def differing(first: Any, other: Any, tolerance: float) -> Any:
    """The indexes of the elements that differ by more than rounding explains."""
    differs = first != other
    if first.dtype.kind == "f" and differs.any():
        sizes = numpy.abs(first[numpy.isfinite(first) & (first != 0)])
        typical = numpy.median(sizes) if sizes.size else 0
        is_close = numpy.isclose(other, first, tolerance, tolerance * typical, equal_nan=True)
        differs &= ~is_close
    return numpy.flatnonzero(differs)


@dataclass
class Group:
    """Cells whose results are those of the first of them, but for rounding."""

    label: str
    results: Results
    tolerance: float
    #: Cells that differ only in their warps or stages have one IR, and so one vote.
    texts: set[str] = field(default_factory=set)
    cells: list[int] = field(default_factory=list)

    def weight(self) -> tuple[int, int]:
        return len(self.texts), len(self.cells)

    def difference_from(self, other: Group) -> str:
        """Empty if there is none."""
        tolerance = max(self.tolerance, other.tolerance)
        for name, (dtype, contents) in self.results.items():
            other_dtype, other_contents = other.results.get(name, (dtype, contents))
            if contents == other_contents or len(contents) != len(other_contents):
                continue
            with numpy.errstate(all="ignore"):
                ours, theirs = values_of(dtype, contents), values_of(other_dtype, other_contents)
                wrong = differing(theirs, ours, tolerance)
            if wrong.size:
                index = wrong[0]
                return (
                    f"the results differ in {wrong.size} of {ours.size} elements of {name}\n"
                    f"  {name}[{index}] is {ours[index]} with {self.label}\n"
                    f"  {name}[{index}] is {theirs[index]} with {other.label}"
                )
        return ""


@dataclass(frozen=True)
class Dissent:
    message: str
    #: The results that the cell is held against.
    against: Group


class Vote:
    def __init__(self) -> None:
        #: The groups that are compared with each other.
        self.families: dict[str, list[Group]] = {}

    def add(self, cell: int, label: str, source: Source, results: Results) -> None:
        used = [
            share for kind, share in TOLERANCES.items() if re.search(rf"[<x ]{kind}\b", source.text)
        ]
        new = Group(label, results, max(used, default=0.0))
        # One vendor rounds the operands of such a dot to tf32 by default, and the other does not.
        vendor = source.target.partition(":")[0] if DOT_OF_F32.search(source.text) else ""
        groups = self.families.setdefault(vendor, [])
        group = next((old for old in groups if not new.difference_from(old)), new)
        if group is new:
            groups.append(new)
        group.texts.add(source.text)
        group.cells.append(cell)

    def dissents(self) -> dict[int, Dissent]:
        """By cell. Where no group outweighs all others, every cell dissents."""
        found: dict[int, Dissent] = {}
        for groups in self.families.values():
            leader, *rest = sorted(groups, key=Group.weight, reverse=True)
            is_tie = bool(rest) and rest[0].weight() == leader.weight()
            pairs = [(group, leader) for group in rest] + ([(leader, rest[0])] if is_tie else [])
            for group, other in pairs:
                # The tolerance is not symmetric.
                message = group.difference_from(other) or other.difference_from(group)
                if is_tie:
                    message += "\n  there is no majority, so either may be right"
                found |= dict.fromkeys(group.cells, Dissent(message, other))
        return found
