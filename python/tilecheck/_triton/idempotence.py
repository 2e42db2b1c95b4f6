"""On a GPU, an autotuner runs its kernel many times on the script's own tensors. So after the
launch that it has tuned, the kernel runs once more here, and must change nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy

from .. import _native, _session
from .._addresses import Translation
from .._arrays import Buffer, restoring, width_of
from .._checked import excess_of
from .._kernel import Kernel, fields_of
from .._launch import Address, Grid, Launch
from .._reports import NOWHERE, Place, warn_once, warn_or_raise
from .._results import values_of
from .._writes import last_write
from . import sweep
from .frontend import place_of

if TYPE_CHECKING:
    from .compiled import InterpretedKernel

WHY = "on a GPU the autotuner runs the kernel many times on the same tensors"
CURE = "in `reset_to_zero` or `restore_value`"


class Tuning(NamedTuple):
    """The configuration that a tuner has just chosen."""

    #: Runs the kernel between the tuner's hooks.
    call: Callable[[], object]
    kernel: InterpretedKernel
    grid: Grid
    values: Sequence[Any]
    #: What the buffers that are named in `restore_value` hold, and so what each run starts with.
    restored: list[tuple[Buffer, bytes]]


class Change(NamedTuple):
    """The first element of a buffer that a second run changes."""

    buffer: int
    offset: int
    once: object
    twice: object


def restored_in(
    tuner: Any, kernel: InterpretedKernel, grid: Grid, values: Sequence[Any]
) -> list[tuple[Buffer, bytes]]:
    if not tuner.restore_value:
        return []
    launch = kernel.bind(grid, values)
    return [
        (buffer, buffer.read())
        for buffer in launch.buffers
        if any(name in tuner.restore_value for _, name, _ in launch.views_into(buffer))
    ]


def carried_over(kernel: Kernel, launch: Launch) -> list[int]:
    """The buffers through which one run can act on the next."""
    read = {
        argument.buffer
        for parameter, argument in zip(kernel.parameters, launch.arguments, strict=True)
        if isinstance(argument, Address) and (parameter.may_be_read or kernel.takes_addresses)
    }
    scratch = launch.workspaces(_session.settings.scratch or ())
    both = sorted(read & kernel.writable(launch))
    return [index for index in both if launch.buffers[index].name not in scratch]


def rerun(given: InterpretedKernel, grid: Grid, values: Sequence[Any]) -> None:
    kernel, launch = given.interpreted, given.bind(grid, values)
    launch = Translation(launch).launch if kernel.takes_addresses else launch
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


def describe(kernel: Kernel, launch: Launch, change: Change) -> tuple[Place, str] | None:
    """Nothing if it is a hook that has made the change."""
    if not (write := last_write(kernel, launch, change.buffer, change.offset)):
        return None
    buffer = launch.buffers[change.buffer]
    before = [view for view in launch.views_into(buffer) if view[0] <= change.offset]
    start, name, _ = max(before, key=lambda view: view[0], default=(0, buffer.name, ""))
    element = f"{name}[{(change.offset - start) // width_of(buffer.dtype)}]"
    return write.place, (
        f"{write.op} makes {element} {change.once:.9g} in one run and {change.twice:.9g} in two, "
        f"in program {write.program}{f', lane {list(write.lane)}' if write.lane else ''}; "
        f"{WHY}, so name `{name}` {CURE}"
    )


def find(tuner: Any, tuning: Tuning, launch: Launch) -> list[tuple[Place, str]]:
    kernel = tuning.kernel.interpreted
    restored = {buffer.start for buffer, _ in tuning.restored}
    carried = [i for i in carried_over(kernel, launch) if launch.buffers[i].start not in restored]
    # A hook of the script's own may keep its backup anywhere.
    if (
        tuner.user_defined_pre_hook
        or tuner.user_defined_post_hook
        or launch.is_empty()
        or not carried
    ):
        return []
    buffers = kernel.reachable(launch)
    if excess := excess_of(buffers):
        warn_once(f"{kernel.name} is not run twice, as its autotuner would: {excess}")
        return []
    try:
        with restoring(buffers) as saved, sweep.launching(place_of(tuner.base_fn), rerun):
            for buffer, contents in tuning.restored:
                if any(buffer.start == each.start for each in buffers):
                    buffer.write(contents)
            tuning.call()
            once = {buffer.start: contents for buffer, contents in saved}
            own = [(index, launch.buffers[index]) for index in carried]
            changes = [change_in(i, b, once[b.start]) for i, b in own if b.start in once]
    except _native.Refusal as refusal:
        (verdict,) = refusal.args
        what = f"{WHY}, so name what it updates {CURE}; a second run fails: {verdict.message}"
        return [(next(iter(verdict.stack), NOWHERE), what)]
    return [found for each in changes if each and (found := describe(kernel, launch, each))]


def check(tuner: Any, tuning: Tuning) -> None:
    __tracebackhide__ = True
    kernel, launch = tuning.kernel.interpreted, tuning.kernel.bind(tuning.grid, tuning.values)
    for place, message in find(tuner, tuning, launch):
        if not kernel.waives(launch, "autotune", *place[1:]):
            warn_or_raise(kernel.name, place, message, "autotune")
