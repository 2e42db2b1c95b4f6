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
from .._reports import NOWHERE, error_of, warn_once, warn_or_raise
from .._results import values_of
from . import sweep
from .frontend import place_of

if TYPE_CHECKING:
    from .compiled import InterpretedKernel


class Tuning(NamedTuple):
    """The configuration that a tuner has just chosen."""

    #: Runs the kernel between the tuner's hooks.
    call: Callable[[], object]
    kernel: InterpretedKernel
    grid: Grid
    values: Sequence[Any]


def reads_what_it_writes(kernel: Kernel, launch: Launch) -> bool:
    read = {
        argument.buffer
        for parameter, argument in zip(kernel.parameters, launch.arguments, strict=True)
        if parameter.may_be_read and isinstance(argument, Address)
    }
    return bool(read & kernel.writable(launch))


def rerun(kernel: Kernel, launch: Launch) -> None:
    translation = Translation(launch) if kernel.takes_addresses else None
    own = translation.launch if translation else launch
    steps = _session.settings.max_steps or 0
    kernel.native.rerun(own.grid, fields_of(own.buffers), own.arguments, steps)
    if translation:
        translation.finish([True] * len(own.buffers))


def first_change(buffer: Buffer, once: bytes, twice: bytes) -> tuple[int, str]:
    """Its offset in bytes, and its two values."""
    width = width_of(buffer.dtype)
    differs = numpy.frombuffer(once, numpy.uint8) != numpy.frombuffer(twice, numpy.uint8)
    offset = int(differs.argmax()) // width * width
    old, new = (values_of(buffer.dtype, each[offset : offset + width])[0] for each in (once, twice))
    return offset, f"{old:.9g} after one run and {new:.9g} after two"


def check(tuner: Any, tuning: Tuning) -> None:
    __tracebackhide__ = True
    kernel, launch = tuning.kernel.interpreted, tuning.kernel.bind(tuning.grid, tuning.values)
    # A hook of the script's own may keep its backup anywhere.
    if tuner.user_defined_pre_hook or launch.is_empty() or not reads_what_it_writes(kernel, launch):
        return None
    scratch = launch.workspaces(_session.settings.scratch or ())
    buffers = kernel.reachable(launch)
    if excess := excess_of(launch.buffers):
        return warn_once(f"{kernel.name} is not run twice, as its autotuner would: {excess}")

    def run(again: InterpretedKernel, grid: Grid, values: Sequence[Any]) -> None:
        rerun(again.interpreted, again.bind(grid, values))

    once = [buffer.read() for buffer in buffers]
    try:
        with restoring([*launch.buffers, *buffers]), sweep.launching(place_of(tuner.base_fn), run):
            tuning.call()
            twice = [buffer.read() for buffer in buffers]
    except _native.Refusal as refusal:
        (verdict,) = refusal.args
        place = next(iter(verdict.stack), NOWHERE)
        what = str(error_of(verdict)).partition("\n")[0]
        message = f"{kernel.name} fails when its autotuner runs it again on the same tensors, as "
        message += f"on a GPU; name what it updates in `reset_to_zero` or `restore_value`: {what}"
        if not kernel.waives(launch, "autotune", *place[1:]):
            warn_or_raise(kernel.name, place, message, "autotune")
        return None

    for buffer, old, new in zip(buffers, once, twice, strict=True):
        if old == new or buffer.name in scratch:
            continue
        offset, values = first_change(buffer, old, new)
        before = [view for view in launch.views_into(buffer) if view[0] <= offset]
        start, name, _ = max(before, key=lambda view: view[0], default=(0, buffer.name, ""))
        element = f"{name}[{(offset - start) // width_of(buffer.dtype)}]"
        place, op, where = (
            (
                place_of(tuner.base_fn),
                tuner.base_fn.__code__.co_filename,
                tuner.base_fn.__code__.co_firstlineno,
            ),
            kernel.name,
            "",
        )
        message = f"{op} writes {element}, which is {values}. On a GPU the autotuner runs the "
        message += f"kernel many times on the same tensors, so name `{name}` in `reset_to_zero` or "
        message += f"`restore_value`{where}"
        if not kernel.waives(launch, "autotune", *place[1:]):
            warn_or_raise(kernel.name, place, message, "autotune")
    return None
