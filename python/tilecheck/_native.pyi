from collections.abc import Callable, Sequence

from ._launch import Argument, Grid

# A name, a type as safetensors spells it, an address and a size.
_Buffers = Sequence[tuple[str, str, int, int]]

class Refusal(Exception): ...  # Its text is a verdict as JSON.

def base_of(buffer: int, /) -> int: ...

class Kernel:
    name: str
    text: str
    parameters: list[tuple[str, str, str, bool]]
    takes_addresses: bool

    @staticmethod
    def read(
        text: bytes, path: str, entry: str, target: str, release: str, options: Sequence[str], /
    ) -> Kernel: ...
    def run(
        self,
        grid: Grid,
        buffers: _Buffers,
        arguments: list[Argument],
        checks_races: bool,
        finds_non_finite: bool,
        is_strict: bool,
        max_steps: int,
        print: Callable[[str], object],
        /,
    ) -> tuple[list[bool], list[tuple[str, str]]]: ...

class Judge:
    def __init__(self, against: str, python: str, /) -> None: ...
    def check(
        self,
        kernel: Kernel,
        grid: Grid,
        buffers: _Buffers,
        arguments: list[Argument],
        strict: bool,
        /,
    ) -> str: ...
