"""On a GPU, an autotuner runs its kernel many times on the script's own tensors. So after the
launch that it has tuned, the kernel runs again here, and must give the same results."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy
from triton.compiler.errors import CompilationError

from .. import _native, _session
from .._arrays import Buffer, restoring, width_of
from .._checked import excess_of
from .._errors import Error
from .._kernel import Kernel, fields_of
from .._launch import Address, Grid, Launch
from .._reports import NOWHERE, Place, warn_once, warn_or_raise
from .._results import values_of
from .._writes import last_write
from . import sweep
from .frontend import place_of
from .trial import UNFIT

if TYPE_CHECKING:
    from .compiled import InterpretedKernel

WHY = "on a GPU the autotuner runs the kernel many times on the same tensors"
CURE = "in `reset_to_zero` or `restore_value`"

#: Runs one configuration between the tuner's hooks.
Call = Callable[[], object]


class Timed:
    """What a tuner has been asked to time for a new key."""

    def __init__(self) -> None:
        self.chosen: tuple[Call, InterpretedKernel, Grid, Sequence[Any]] | None = None
        #: Each tensor of `restore_value`, and a copy from before the launch.
        self.originals: list[tuple[Any, Any]] = []
        self.others: list[Call] = []

    def choose(
        self, tuner: Any, call: Call, kernel: InterpretedKernel, grid: Grid, values: Sequence[Any]
    ) -> None:
        self.chosen = call, kernel, grid, values
        spread = kernel.signature.spread(values) if kernel.signature else values
        given = dict(zip(tuner.arg_names, spread, strict=False))
        copies = getattr(tuner, "restore_copies", {})
        self.originals = [(given[name], copy) for name, copy in copies.items()]


class Change(NamedTuple):
    """An element that a second run changes."""

    buffer: int
    offset: int
    once: object
    twice: object


def carried_over(tuner: Any, kernel: Kernel, launch: Launch) -> list[str]:
    """The parameters through which one run can act on the next, though the tuner's hooks run."""
    pointers = [
        (name, kernel.parameters[position], address.buffer)
        for position, name, _ in launch.views
        if isinstance(address := launch.arguments[position], Address)
    ]
    exempt = {*tuner.reset_to_zero, *tuner.restore_value, *(_session.settings.scratch or ())}
    anywhere = kernel.takes_addresses
    read = {buffer for _, parameter, buffer in pointers if parameter.may_be_read or anywhere}
    return [
        name
        for name, parameter, buffer in pointers
        if (parameter.may_be_written or anywhere) and buffer in read and name not in exempt
    ]


def run_quietly(kernel: Kernel, launch: Launch) -> None:
    launch = kernel.translated(launch)
    steps = _session.settings.max_steps or 0
    kernel.native.rerun(launch.grid, fields_of(launch.buffers), launch.arguments, steps)


def change_in(index: int, buffer: Buffer, once: bytes) -> Change | None:
    if buffer.holds(once):
        return None
    width, twice = width_of(buffer.dtype), buffer.memory()
    differs = numpy.frombuffer(once, numpy.uint8) != numpy.frombuffer(twice, numpy.uint8)
    offset = int(differs.argmax()) // width * width
    elements = (bytes(each[offset : offset + width]) for each in (once, twice))
    return Change(index, offset, *(values_of(buffer.dtype, each)[0] for each in elements))


def describe(
    kernel: Kernel, launch: Launch, change: Change, carried: list[str]
) -> tuple[Place, str] | None:
    """Nothing if it is a hook that has made the change."""
    if not (write := last_write(kernel, launch, change.buffer, change.offset)):
        return None
    name, start = launch.argument_at(change.buffer, change.offset)
    element = f"{name}[{(change.offset - start) // width_of(launch.buffers[change.buffer].dtype)}]"
    culprits = " and ".join(f"`{each}`" for each in ([name] if name in carried else carried))
    return write.place, (
        f"{write.op} makes {element} {change.once:.9g} in one run and {change.twice:.9g} in two, "
        f"in program {write.program}{f', lane {list(write.lane)}' if write.lane else ''}; "
        f"{WHY}, so name {culprits} {CURE}"
    )


def run_again(
    tuner: Any, call: Call, kernel: Kernel, launch: Launch, originals: Sequence[tuple[Any, Any]]
) -> tuple[Place, str] | None:
    """Memory holds the results of one run, and does so again afterwards."""
    carried, changes = carried_over(tuner, kernel, launch), list[Change | None]()
    scratch = launch.workspaces(_session.settings.scratch or ())

    def run_and_compare(again: InterpretedKernel, grid: Grid, values: Sequence[Any]) -> None:
        run_quietly(again.interpreted, again.bind(grid, values))
        changes.extend(
            change_in(index, buffer, once[buffer.start])
            for index, buffer in enumerate(launch.buffers)
            if buffer.start in once and buffer.name not in scratch
        )

    with restoring(kernel.reachable(launch)) as saved:
        once = {buffer.start: contents for buffer, contents in saved}
        for tensor, original in originals:
            tensor.data.copy_(original)
        with sweep.launching(place_of(tuner.base_fn), run_and_compare):
            call()
    found = sorted(
        filter(None, changes), key=lambda c: launch.argument_at(*c[:2])[0] not in carried
    )
    return next(filter(None, (describe(kernel, launch, each, carried) for each in found)), None)


def run_twice(tuner: Any, call: Call, given: Launch) -> tuple[bool, tuple[Place, str] | None]:
    """For a configuration that was not chosen. Gives whether it carries anything over, too."""
    ran: list[tuple[Kernel, Launch]] = []

    def run_if_carrying(other: InterpretedKernel, grid: Grid, values: Sequence[Any]) -> None:
        other.check_threads()
        kernel, launch = other.interpreted, other.bind(grid, values)
        if carried_over(tuner, kernel, launch) and not launch.is_empty():
            reached.enter_context(restoring(kernel.reachable(launch)))
            run_quietly(kernel, launch)
            ran.append((kernel, launch))

    with restoring(given.buffers), contextlib.ExitStack() as reached:
        # It is the table that tells of a configuration which fails at once.
        with (
            contextlib.suppress(*UNFIT, CompilationError, Error, _native.Refusal),
            sweep.launching(place_of(tuner.base_fn), run_if_carrying),
        ):
            call()
        return bool(ran), run_again(tuner, call, *ran[0], ()) if ran else None


def find(
    tuner: Any, timed: Timed, call: Call, kernel: Kernel, launch: Launch
) -> tuple[Place, str] | None:
    carries, tries_all = carried_over(tuner, kernel, launch), _session.settings.all_configs
    # Split-K adds with atomics where the first configuration, with one split, stores.
    has_atomics = any(name.startswith("atomic_") for name in tuner.base_fn.__code__.co_names)
    written = {name for i, name, _ in launch.views if kernel.parameters[i].may_be_written}
    may_split = (
        has_atomics and not carries and written - {*tuner.reset_to_zero, *tuner.restore_value}
    )
    if not (carries or may_split or tries_all):
        return None
    if excess := excess_of(kernel.reachable(launch) if kernel.takes_addresses else launch.buffers):
        warn_once(f"{kernel.name} is not run twice, as its autotuner would: {excess}")
        return None
    if carries and (found := run_again(tuner, call, kernel, launch, timed.originals)):
        return found
    for other in timed.others if may_split or tries_all else ():
        ran, found = run_twice(tuner, other, launch)
        if found or (ran and not tries_all):
            return found
    return None


def keeping_versions(launch: Launch) -> contextlib.ExitStack:
    """What the hooks write is put back, so PyTorch must not count it as a change."""
    stack = contextlib.ExitStack()
    for tensor in (buffer.tensor for buffer in launch.buffers):
        if tensor is not None and not tensor.is_inference():
            stack.enter_context(
                sys.modules["torch"].autograd._unsafe_preserve_version_counter(tensor)
            )
    return stack


def check(tuner: Any, timed: Timed) -> None:
    __tracebackhide__ = True
    # A hook of the script's own may keep its backup anywhere.
    if not timed.chosen or tuner.user_defined_pre_hook or tuner.user_defined_post_hook:
        return
    call, chosen, grid, values = timed.chosen
    kernel, launch = chosen.interpreted, chosen.bind(grid, values)
    try:
        with keeping_versions(launch):
            found = None if launch.is_empty() else find(tuner, timed, call, kernel, launch)
    except _native.Refusal as refusal:
        (verdict,) = refusal.args
        what = f"{WHY}, so name what it updates {CURE}; a second run fails: {verdict.message}"
        found = next(iter(verdict.stack), NOWHERE), what
    if found and not kernel.waives(launch, "autotune", *found[0][1:]):
        warn_or_raise(kernel.name, *found, "autotune")
