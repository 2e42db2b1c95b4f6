"""What the frontend knows at a place in a kernel. Only the values of its tensors are missing."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


@dataclass(frozen=True)
class Slot:
    """Stands for an operand of the probe."""

    index: int
    #: Of the numbers, or of what the pointers lead to, as Triton spells it.
    dtype: str
    is_pointer: bool = False
    #: The block of a block pointer or a descriptor.
    block: tuple[int, ...] = ()
    is_descriptor: bool = False


@dataclass(frozen=True)
class Built:
    """Stands for what `make` gives for the values of `parts`."""

    make: Callable[..., object]
    parts: tuple[Form, ...]


#: A `Slot`, a `Built`, or a constant.
Form = Any


class Function(NamedTuple):
    #: What `triton.jit` was given.
    python: Any
    file: str
    #: Its lines, from that of `def`.
    lines: range


@dataclass(frozen=True)
class Probe:
    function: Function
    #: The first of its statement.
    line: int


@dataclass(frozen=True)
class Statement(Probe):
    """Comes before each statement, and at the end of each trip of a loop."""

    #: Those that a breakpoint can name it by: its own, and the empty ones before it.
    lines: range
    variables: Mapping[str, Form]
    #: If it calls a debugger: takes the names in scope, and gives that call.
    debugger: Callable[[dict[str, Any]], Callable[[], object]] | None = None
    #: Whether that is `breakpoint()`, which `PYTHONBREAKPOINT` can turn off.
    is_builtin: bool = False


@dataclass(frozen=True)
class Printing(Probe):
    arguments: tuple[Form, ...]
    keywords: Mapping[str, Form]


@dataclass(frozen=True)
class Returning(Probe):
    result: Form
