"""Checks the compiler on a launch, unless that repeats one which has been checked."""

from __future__ import annotations

import functools
import os
import shlex
import sys
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace

from . import _native
from ._case import Source, save_case
from ._kernel import Kernel, fields_of
from ._launch import Launch
from ._repeats import identity_of
from ._reports import NOWHERE, error_of
from ._settings import Settings
from ._tally import BEGUN, ENDED, Checked, Repeated, count


@dataclass(frozen=True)
class Outcome:
    #: One of `_table.VERDICTS`.
    verdict: str
    message: str = ""
    #: What to raise for it.
    error: Exception | None = None
    case: str = ""
    #: What shows it again.
    command: str = ""
    #: Whether other floats could give a verdict, where these gave none.
    may_change: bool = False

    def repeated(self) -> Outcome:
        return Outcome("repeat") if self.verdict in ("agree", "ran") else self

    def with_case(self, verb: str, folder: str, *flags: str) -> Outcome:
        return replace(self, case=folder, command=shlex.join(["tilecheck", verb, folder, *flags]))


#: What a repeat gives, by the identity of the launch.
known: dict[bytes, Outcome] = {}


def save_failure(
    source: Source,
    launch: Launch,
    inputs: Sequence[bytes] = (),
    recording: tuple[Mapping[str, str], Sequence[bytes]] | None = None,
) -> str:
    inputs = inputs or [buffer.read() for buffer in launch.buffers]
    return str(save_case(tempfile.mkdtemp(prefix="tilecheck-"), source, launch, inputs, recording))


@functools.cache
def judge_of(
    against: str, process: int, switches: frozenset[str]
) -> tuple[_native.Judge, ThreadPoolExecutor]:
    """A judge's child processes end with the thread that started them, so it has its own. Its
    Triton keeps the `switches` that were set at its start, even if a script unsets them."""
    return _native.Judge(against, sys.executable), ThreadPoolExecutor(1)


def find_gpu() -> _native.Target:
    try:
        return _native.find_gpu()
    except _native.Refusal as refusal:
        raise error_of(*refusal.args) from None


def is_waived(kernel: Kernel, launch: Launch, fault: _native.Verdict) -> bool:
    """The interpreter has met the judge's fault before, unless it did not look for races."""
    _, file, line = next(iter(fault.stack), NOWHERE)
    if fault.is_race:
        return kernel.waives(launch, "race", file, line)
    return any(waived[1:] == (file, line) for waived in launch.waived)


def ask_judge(kernel: Kernel, source: Source, before: Launch, settings: Settings) -> Outcome:
    against, target = str(settings.against), _native.Target(source.target)
    judge, thread = judge_of(against, os.getpid(), frozenset(filter(str.isupper, source.options)))
    # With no target named, the judge compiles for the GPU that there is.
    if against == "gpu" and settings.targets and not target.runs_on(gpu := find_gpu()):
        return Outcome("inconclusive", f"the GPU here is {gpu.name}, and not {target.name}")
    buffers = fields_of(before.buffers)
    scratch = before.workspaces(settings.scratch or ())
    # The judge knows of no waivers.
    strict = settings.strict and not before.waived
    stop = _native.Stop()
    check = thread.submit(
        judge.check, kernel.native, before.grid, buffers, before.arguments, scratch, strict, stop
    )
    try:
        verdict = check.result()
    finally:
        # After Ctrl-C or a test's timeout, it must not delay the next check or outlive its buffers.
        stop.ask()
        wait([check])
    if settings.strict and verdict.kind == "agree":
        standing = (v for v in verdict.refused_warnings if not is_waived(kernel, before, v))
        verdict = next(standing, verdict)

    if verdict.kind in ("mismatch", "crash"):
        folder = save_failure(source, before, verdict.further_inputs)
        found = Outcome(verdict.kind, str(error_of(verdict)))
        found = found.with_case("diff", folder, "--against", against)
        return replace(found, error=error_of(verdict, f"to see it again: {found.command}"))
    if verdict.kind == "undefined" and is_waived(kernel, before, verdict):
        return Outcome("waived", "a launch with a fault has no legal result", may_change=True)
    if verdict.kind not in ("agree", "inconclusive"):
        error = error_of(verdict)
        return Outcome(verdict.kind, str(error), error, may_change=True)
    # The passes alone do not tell how much shared memory a kernel takes.
    may_misfit = verdict.kind == "inconclusive" or (against == "passes" and settings.makes_table)
    if may_misfit and (misfit := thread.submit(judge.misfit_of, kernel.native).result()):
        return Outcome("unfit", misfit)
    if verdict.kind == "agree":
        return Outcome("agree", verdict.cover)
    way_on = "; if it is a workspace, name it with --scratch" if verdict.is_unchecked else ""
    may_change = against != "emulator" or target.is_emulated
    return Outcome("inconclusive", verdict.message + way_on, may_change=may_change)


def check_compiler(kernel: Kernel, source: Source, before: Launch, settings: Settings) -> Outcome:
    identity = identity_of(kernel, source, before, settings)
    earlier = known.get(identity)
    if earlier and not earlier.error:
        return earlier
    try:
        count(BEGUN)
        outcome = ask_judge(kernel, source, before, settings)
    finally:
        count(ENDED)
    # A bug is looked for again, to show it in these floats. It is still there if they hide it.
    if earlier and not outcome.case:
        return earlier
    if not (outcome.may_change or settings.check_repeats):
        known[identity] = outcome.repeated()
    return outcome


def count_check(kernel: str, outcome: Outcome) -> None:
    if outcome.verdict == "repeat":
        count(Repeated(kernel))
    elif outcome.verdict == "agree":
        count(Checked("agree", outcome.message))
    else:
        count(Checked("inconclusive" if outcome.verdict == "unfit" else outcome.verdict))
