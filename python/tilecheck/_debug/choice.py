"""The program that a debugger stops in."""

from __future__ import annotations

import math
import operator
from collections.abc import Hashable

from .._launch import Grid


class Choice:
    """The variable `program` in a debugger. `program(3)` or `program(1, 2)` chooses a later program
    of this launch, and `program("all")` chooses each one."""

    def __init__(self, grid: Grid, given: Grid | str | None) -> None:
        self._grid = grid
        self._is_all = given == "all"
        #: The number of the one program to stop in.
        self.only = self._number_of(given) if isinstance(given, tuple) else None
        #: The one that has last stopped.
        self.current: int | None = None
        self.has_finished = False
        self.has_others = math.prod(grid) > 1
        #: Without a choice, each breakpoint belongs to the first program that reaches it.
        self._owners: dict[Hashable, int] = {}
        self._spent: set[Hashable] = set()

    def _number_of(self, ids: Grid) -> int:
        (x, y, z), (width, height, _) = ids, self._grid
        is_inside = all(0 <= id < size for id, size in zip(ids, self._grid, strict=True))
        return x + width * (y + height * z) if is_inside else math.prod(self._grid)

    def ids_of(self, number: int) -> Grid:
        width, height, _ = self._grid
        return number % width, number // width % height, number // width // height

    def admits(self, program: int) -> bool:
        return self.only in (None, program)

    def may_stop(self, program: int, point: Hashable) -> bool:
        if self._is_all or self.only is not None:
            return self.admits(program)
        return program in (self.current, self._owners.get(point, program))

    def claim(self, program: int, point: Hashable) -> None:
        self._owners.setdefault(point, program)

    def turn_to(self, program: int) -> None:
        self.current, self.has_finished = program, False

    def finish(self, program: int) -> None:
        self.has_finished |= program == self.current
        self._spent |= {point for point, owner in self._owners.items() if owner == program}

    def is_spent(self, point: Hashable) -> bool:
        """Whether it cannot stop another program."""
        return point in self._spent and self.only is None and not self._is_all

    def __call__(self, x: int | str, y: int = 0, z: int = 0) -> None:
        if isinstance(x, str):
            if x != "all":
                raise ValueError(f'give the ids of a program, or "all", not {x!r}')
            self.only, self._is_all = None, True
            print("`continue` stops at the breakpoints of each program")
            return
        ids = operator.index(x), operator.index(y), operator.index(z)
        number = self._number_of(ids)
        if number == math.prod(self._grid):
            raise ValueError(f"the grid {self._grid} has no program {ids}")
        if number < (self.current or 0):
            flag = ",".join(map(str, ids))
            raise ValueError(f"program {ids} has already run; start again with --program {flag}")
        self.only = number
        print(f"`continue` runs to the next breakpoint of program {ids}")

    def __repr__(self) -> str:
        return f"program {self.ids_of(self.current or 0)} of the grid {self._grid}"
