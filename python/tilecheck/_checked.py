"""A launch from Triton, with all that the settings ask for around it."""

from __future__ import annotations

import functools
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from . import _command, _native, _session
from ._addresses import Translation
from ._case import Source, save_case
from ._errors import Error, InconclusiveError, UndefinedError
from ._kernel import Kernel, fields_of
from ._launch import Launch
from ._reports import error_of, note, warn_once
from ._settings import Settings
from ._tally import Checked, Recorded, count


@functools.cache
def judge_of(
    against: str, process: int, switches: frozenset[str]
) -> tuple[_native.Judge, ThreadPoolExecutor]:
    """A judge's child processes end with the thread that started them, so it has its own. Its
    Triton keeps the `switches` that were set at its start, even if a script unsets them."""
    return _native.Judge(against, sys.executable), ThreadPoolExecutor(1)


def save_failure(source: Source, launch: Launch, inputs: Sequence[bytes] = ()) -> str:
    inputs = inputs or [buffer.read() for buffer in launch.buffers]
    return str(save_case(tempfile.mkdtemp(prefix="tilecheck-"), source, launch, inputs))


def holds_addresses(kernel: Kernel, launch: Launch) -> bool:
    return kernel.takes_addresses and Translation(launch).is_needed


def check_compiler(kernel: Kernel, source: Source, before: Launch, settings: Settings) -> None:
    __tracebackhide__ = True
    switches = frozenset(filter(str.isupper, source.options))
    judge, thread = judge_of(str(settings.against), os.getpid(), switches)
    buffers = fields_of(before.buffers)
    scratch = [buffer.name for buffer in before.buffers if buffer.name in (settings.scratch or ())]
    verdict = thread.submit(
        lambda: judge.check(
            kernel.native, before.grid, buffers, before.arguments, scratch, settings.strict
        )
    ).result()
    count(Checked(verdict.kind, verdict.cover if verdict.kind == "agree" else ""))
    if verdict.kind == "inconclusive":
        way_on = "; if it is a workspace, name it with --scratch" if verdict.is_unchecked else ""
        warn_once(f"the compiler is not checked on {kernel.name}: {verdict.message}{way_on}")
    elif verdict.kind in ("mismatch", "crash"):
        folder = save_failure(source, before, verdict.further_inputs)
        raise error_of(
            verdict, f"to see it again: tilecheck diff {folder} --against {settings.against}"
        )
    elif verdict.kind != "agree":
        raise error_of(verdict)


def open_debugger(source: Source, before: Launch, settings: Settings, error: Error) -> None:
    folder = save_failure(source, before)
    flags = {
        "--strict": settings.strict,
        "--check-races": settings.check_races or error._is_race,
        "--check-nan": settings.check_nan,
        f"--max-steps={settings.max_steps}": settings.max_steps,
    }
    words = ["debug", folder, *(flag for flag, is_given in flags.items() if is_given)]
    note(f"{error.report['message']}")
    note(f"running `tilecheck {shlex.join(words)}`; `continue` goes to the fault")
    sys.stdout.flush()
    subprocess.run([_command.PROGRAM, *words], env=_command.environment(), check=False)


def launch_checked(kernel: Kernel, source: Source, launch: Launch, records: bool) -> None:
    __tracebackhide__ = True
    settings = _session.settings
    if not (records or settings.debug or settings.against) or launch.is_empty():
        kernel.run(launch, settings)
        return
    if holds_addresses(kernel, launch):
        warn_once(
            f"{kernel.name} gets addresses as numbers, which a case cannot hold, so it "
            "is run but not recorded, debugged or compiled",
        )
        kernel.run(launch, settings)
        return

    if records and settings.record is not None:
        save_case(settings.record, source, launch, [buffer.read() for buffer in launch.buffers])
        count(Recorded(str(settings.record)))
    before = launch.copy() if settings.debug or settings.against else launch
    try:
        kernel.run(launch, settings)
    except (UndefinedError, InconclusiveError) as error:
        if settings.debug:
            open_debugger(source, before, settings, error)
        raise
    if settings.against:
        check_compiler(kernel, source, before, settings)
