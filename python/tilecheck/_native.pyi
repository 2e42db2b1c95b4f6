from collections.abc import Callable, Sequence
from typing import Protocol

from ._arrays import Buffer
from ._history import KeptFields, Watch
from ._launch import Argument, Grid

# A name, a type as safetensors spells it, an address and a size. Then the address of its written
# bits or 0, and where it was allocated.
_Buffers = Sequence[tuple[str, str, int, int, int, str]]

# As it is shown, its file, and its line or 0.
_Place = tuple[str, str, int]

class Verdict:  # Its text is its JSON.
    kind: str
    is_race: bool
    # What would waive it, or an empty string.
    check: str
    message: str
    detail: str
    # Of an agreement: the stages that were executed, and the others.
    cover: str
    is_unchecked: bool
    # The buffers of the further launch that it comes from, if it does.
    further_inputs: list[bytes]
    # What `--strict` makes of each of its warnings.
    refused_warnings: list[Verdict]
    # Of a failure: its place, and then those of the calls that led there.
    stack: list[_Place]

class Refusal(Exception):
    args: tuple[Verdict]

class Target:
    name: str
    is_cuda: bool
    is_emulated: bool
    arch: str
    warp_size: int
    shared_bytes: int
    max_threads: int

    def __init__(self, name: str | None, /) -> None: ...
    def runs_on(self, device: Target, /) -> bool: ...

# What can be waived.
CHECKS: list[str]

def takes_against(name: str, /) -> bool: ...
def find_gpu() -> Target: ...
def base_of(buffer: int, /) -> int: ...

class Kernel:
    name: str
    text: str
    parameters: list[tuple[str, str, str, bool, bool]]
    # The source files of its ops. Its own comes first.
    files: list[str]
    first_stage: str
    takes_addresses: bool

    @staticmethod
    def read(
        text: bytes,
        path: str,
        entry: str,
        target: str,
        release: str,
        options: Sequence[str],
        first_stage: str,
        /,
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
        # Takes a check, a file and a line.
        waives: Callable[[str, str, int], bool],
        stepper: Stepper | None,
        /,
    ) -> tuple[list[bool], list[tuple[_Place, str, str]]]: ...
    # It prints nothing, and goes on after every fault that can be waived.
    def rerun(
        self, grid: Grid, buffers: _Buffers, arguments: list[Argument], max_steps: int, /
    ) -> None: ...

PROBE_PREFIX: str
# The bits of a lane's taints, by what a debugger calls them.
TAINTS: dict[str, int]

def float8_values(dtype: str, /) -> list[float]: ...

class Probes:
    # For each: its number, the index of its caller, and the values that are its operands.
    sites: list[tuple[int, int | None, list[int]]]

    def __init__(self, kernel: Kernel, release: str, /) -> None: ...

class Listener(Protocol):
    def reach(self, program: int, probe: int, /) -> None: ...
    def finish(self, program: int, /) -> None: ...
    def fail(self, program: int, probe: int, line: int, message: str, /) -> None: ...

# interp/debug/Stepper.h describes it. It does not keep its listener alive.
class Stepper:
    def __init__(
        self, kernel: Kernel, probes: Probes, listener: Listener, is_strict: bool, /
    ) -> None: ...
    def set_interest(
        self,
        always: Sequence[bool],
        stops: Sequence[bool],
        program: int | None,
        stepped: int | None,
        watches_faults: bool,
        /,
    ) -> None: ...
    def abandon(self) -> None: ...
    def version_of(self, value: int, /) -> int: ...
    # For each register: its shape, 8 bytes of bits for each lane, and 2 of taints.
    def parts_of(self, value: int, /) -> list[tuple[list[int], bytes, bytes]]: ...

class Stop:
    def ask(self) -> None: ...

class Judge:
    def __init__(self, against: str, python: str, /) -> None: ...
    def check(
        self,
        kernel: Kernel,
        grid: Grid,
        buffers: _Buffers,
        arguments: list[Argument],
        scratch: Sequence[str],
        strict: bool,
        /,
        stop: Stop | None = None,
    ) -> Verdict: ...
    # Why the kernel's target cannot launch it, or an empty string.
    def misfit_of(self, kernel: Kernel, /) -> str: ...

class Beginning: ...

class Keeper:
    # In bytes, for the copies of inputs that are not small.
    credit: float

    def __init__(self, small: int, large: int, asked: int, /) -> None: ...
    # Copies what the launch updates in place.
    def begin(
        self, kernel: Kernel, buffers: list[Buffer], arguments: list[Argument], is_asked: bool, /
    ) -> Beginning: ...
    # Copies what it only reads.
    def end(
        self,
        beginning: Beginning,
        buffers: list[Buffer],
        originals: list[Buffer],
        watch: Callable[[Buffer, int, bool], Watch | None],
        /,
    ) -> list[KeptFields]: ...
    # False once later copies have taken its place.
    def read(self, copy: int, size: int, destination: int, /) -> bool: ...

class Provenance:  # Its text is its JSON.
    # Of the element, at the end of the replay.
    bits: int
    is_written: bool
    is_outside_view: bool
    # The elements in the chain whose values are from before the launch. Each has its name, its
    # buffer, its offset and its size in bytes, its bits and its number.
    inputs: list[tuple[str, int, int, int, int, float]]
    text: str

def provenance_of(
    kernel: Kernel,
    grid: Grid,
    buffers: _Buffers,
    arguments: list[Argument],
    views: Sequence[tuple[int, str, str]],
    buffer: int,
    offset: int,
    dtype: str,
    max_steps: int,
    /,
) -> Provenance: ...

# The place, the op, the program and the lane of the last store or atomic to a byte.
def last_write(
    kernel: Kernel,
    grid: Grid,
    buffers: _Buffers,
    arguments: list[Argument],
    buffer: int,
    offset: int,
    max_steps: int,
    /,
) -> tuple[_Place, str, list[int], list[int]] | None: ...

# Each output's name, verdict, error, worst line, text and JSON, and then notes on the launch.
def evaluate_accuracy(
    kernel: Kernel,
    grid: Grid,
    buffers: _Buffers,
    arguments: list[Argument],
    views: Sequence[tuple[int, str, str]],
    # What the kernel's constants may have been rounded from.
    numbers: Sequence[float],
    max_steps: int,
    /,
) -> tuple[list[tuple[str, str, float, str, str, str]], list[str]]: ...
