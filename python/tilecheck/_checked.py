"""A launch from Triton, with all that the settings ask for around it."""

from __future__ import annotations

import copy
from collections.abc import Iterable

from . import _session
from ._addresses import Translation
from ._arrays import Buffer
from ._case import Source, save_case
from ._errors import Error
from ._gpu import MEMORY
from ._judge import Outcome, check_compiler, count_check
from ._kernel import Kernel
from ._launch import Launch
from ._reports import warn_once
from ._settings import Settings
from ._tally import Recorded, count


def excess_of(buffers: Iterable[Buffer]) -> str:
    """Why these cannot be copied, if so. Tensors may be far larger than the memory."""
    size = sum(buffer.size for buffer in buffers)
    # A sweep holds about five copies at a time, and a check of the compiler up to sixteen.
    share = 32 if _session.settings.against else 8
    if size * share <= MEMORY:
        return ""
    return f"its tensors take {size / 2**30:.1f} GiB, more than 1/{share} of the memory"


def obstacle_to_case(kernel: Kernel, launch: Launch) -> str:
    if excess := excess_of(launch.buffers):
        return excess
    if kernel.takes_addresses and Translation(launch).is_needed:
        return "it gets addresses as numbers, which a case cannot hold"
    return ""


def flags_for(error: Error, settings: Settings) -> list[str]:
    """With which the command finds the same fault."""
    flags = {
        "--strict": settings.strict,
        "--check-races": settings.check_races or error._is_race,
        "--check-nan": settings.check_nan,
        f"--max-steps={settings.max_steps}": settings.max_steps,
    }
    return [flag for flag, is_given in flags.items() if is_given]


def run_and_check(
    kernel: Kernel, source: Source, launch: Launch, settings: Settings, records: bool
) -> Outcome | None:
    """Raises what the interpreter finds, and gives what the check of the compiler does, if any."""
    __tracebackhide__ = True
    if not (records or settings.against) or launch.is_empty():
        kernel.run(launch, settings)
        return None
    if obstacle := obstacle_to_case(kernel, launch):
        if records:
            warn_once(f"{kernel.name} is run but not recorded: {obstacle}")
        kernel.run(launch, settings)
        return Outcome("inconclusive", obstacle) if settings.against else None

    if records and settings.record is not None:
        save_case(settings.record, source, launch, [buffer.read() for buffer in launch.buffers])
        count(Recorded(str(settings.record)))
    before = launch.copy(kernel.writable(launch)) if settings.against else launch
    kernel.run(launch, settings)
    before.waived = launch.waived
    return check_compiler(kernel, source, before, settings) if settings.against else None


def launch_checked(
    kernel: Kernel, source: Source, launch: Launch, settings: Settings, records: bool
) -> None:
    __tracebackhide__ = True
    launch.stops = True
    if (outcome := run_and_check(kernel, source, launch, settings, records)) is None:
        return
    count_check(kernel.name, outcome)
    if outcome.error:
        # A repeat raises it again, and must not add to its traceback.
        raise copy.copy(outcome.error).with_traceback(outcome.error.__traceback__)
    if outcome.verdict in ("inconclusive", "unfit"):
        warn_once(f"the compiler is not checked on {kernel.name}: {outcome.message}")
