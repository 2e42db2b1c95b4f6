"""Finds the configurations of a kernel whose results are not those of the majority."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ._case import Source
from ._results import Results, differences, tolerance_of

DOT_OF_F32 = re.compile(r"tt\.dot .* : tensor<[\dx]+f32\b")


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
        for buffer, result in self.results.items():
            found = differences(result, other.results.get(buffer, result), tolerance)
            for name, elements, indexes, ours, theirs in found:
                return (
                    f"the results differ in {indexes.size} of {elements} elements of {name}\n"
                    f"  {name}[{indexes[0]}] is {ours} with {self.label}\n"
                    f"  {name}[{indexes[0]}] is {theirs} with {other.label}"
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
        new = Group(label, results, tolerance_of(source))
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
