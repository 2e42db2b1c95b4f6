"""Tries one launch in each configuration and for each target, always from the same inputs."""

from __future__ import annotations

import contextlib
import copy
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from triton.compiler.errors import CompilationError

from .. import _gpu, _session
from .._arrays import Buffer, restoring
from .._checked import excess_of, flags_for, obstacle_to_case, run_and_check
from .._errors import Error, InconclusiveError
from .._judge import Outcome, count_check, find_gpu
from .._launch import Grid, Launch
from .._repeats import identity_of, is_uniform
from .._reports import count_fault, warn_once
from .._results import Result, parts_of
from .._table import Cell
from .._tally import count
from .._vote import Vote
from .trial import Trial, blame, outcome_of, preference_of

if TYPE_CHECKING:
    from .compiled import InterpretedKernel

Interceptor = Callable[["InterpretedKernel", Grid, Sequence[Any]], object]


class Current(threading.local):
    #: Where the kernel is defined that is being tuned or swept. Its hooks may launch others.
    place: str | None = None
    #: What is called in place of its launch. Without one, the launch only gives its results.
    interceptor: Interceptor | None = None


current = Current()


@contextlib.contextmanager
def launching(place: str, interceptor: Interceptor | None = None) -> Iterator[None]:
    outer = current.place, current.interceptor
    current.place, current.interceptor = place, interceptor
    try:
        yield
    finally:
        current.place, current.interceptor = outer


def is_due(place: str) -> bool:
    """Whether a launch of the kernel that is defined there is to be swept."""
    return _session.settings.makes_table and current.place != place and not current.interceptor


class Configuration(NamedTuple):
    label: str
    #: Calls its hooks, and launches the kernel.
    start: Callable[[], object]


#: The trials that stand for a repeat, by the identity of the launch and the configurations.
known: dict[tuple[object, ...], list[Trial]] = {}


@dataclass
class Sweep:
    kernel: str
    place: str
    configurations: Sequence[Configuration]
    #: What the hooks may change.
    buffers: Sequence[Buffer] = ()
    trials: list[Trial] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.settings = settings = _session.settings
        self.targets = list(settings.targets or [_gpu.target().name])
        # Without a GPU no cell can be checked, so that error is raised at once.
        self.gpu = find_gpu().name if settings.against == "gpu" else None
        self.vote = Vote()
        #: The first contents of each buffer, which cells with the same contents share.
        self.contents: dict[str, bytes] = {}

    def run(self, launch: Callable[[int | None], Any]) -> Any:
        """Counts the cells, and then calls `launch` with a configuration that is right, or with
        None if none was tried."""
        __tracebackhide__ = True
        self.fill()
        own = [trial for trial in self.trials if trial.target == self.targets[0]]
        usable = [trial for trial in own if trial.has_results]
        if not usable and any(trial.outcome.error for trial in own):
            # The script cannot go on. What Triton itself raises, it may expect as on a GPU.
            failed = min(own, key=lambda trial: trial.outcome.verdict == "unfit")
            error = failed.outcome.error
            for line in failed.printed:
                print(line)
            self.report(defers=self.settings.keep_going and isinstance(error, Error))
            assert error is not None
            raise error
        bad = self.report(defers=self.settings.keep_going)
        chosen = min(usable, default=None, key=preference_of)
        with launching(self.place):
            result = launch(chosen.configuration if chosen else None)
        if bad and not self.settings.keep_going:
            raise self.error_for(bad)
        return result

    def fill(self) -> None:
        if excess := excess_of(self.buffers):
            return self.give_up(excess)
        try:
            identity = self.identify()
            if identity in known:
                self.trials = known[identity]
                return
            for index in range(len(self.configurations)):
                self.try_configuration(index)
        except TooLarge as excess:
            return self.give_up(str(excess))
        self.judge()
        is_final = not any(trial.outcome.may_change for trial in self.trials)
        goes_on = any(t.has_results and t.target == self.targets[0] for t in self.trials)
        if identity and is_final and goes_on and not self.settings.check_repeats:
            known[identity] = [trial.repeated() for trial in self.trials]

    def give_up(self, reason: str) -> None:
        outcome = Outcome("inconclusive", reason)
        check = outcome if self.settings.against else None
        tried = len(self.configurations) if self.settings.all_configs else 1
        self.trials = [
            Trial(index, target, outcome, check, is_bad=self.settings.strict)
            for index in range(tried)
            for target in self.targets
        ]

    def identify(self) -> tuple[object, ...]:
        """What a sweep shares with those that repeat it. Empty if no configuration launches."""
        found: list[object] = []

        def note(kernel: InterpretedKernel, grid: Grid, values: Sequence[Any]) -> None:
            if found:
                # The tensors are those of the first configuration.
                found.append((kernel.hash, grid, *(v for v in values if isinstance(v, int))))
                return
            launch = kernel.bind(grid, values)
            buffers = buffers_of(kernel, launch)
            found.append(identity_of(kernel.interpreted, kernel.source, launch, self.settings))
            # The cells are compared on the given floats only, and uniform ones hide most faults.
            found.append(tuple(map(is_uniform, buffers)))

        with restoring(self.buffers), launching(self.place, note):
            for configuration in self.configurations:
                # The trial will meet the same error.
                with contextlib.suppress(Exception):
                    configuration.start()
                if found and not self.settings.all_configs:
                    break
        return (*found, *(each.label for each in self.configurations)) if found else ()

    def try_configuration(self, index: int) -> None:
        served = {trial.target for trial in self.trials if trial.outcome.verdict != "unfit"}
        pending = [t for t in self.targets if self.settings.all_configs or t not in served]

        def try_targets(kernel: InterpretedKernel, grid: Grid, values: Sequence[Any]) -> None:
            while pending:
                self.try_cell(index, pending.pop(0), kernel, grid, values)

        try:
            if pending:
                with restoring(self.buffers), launching(self.place, try_targets):
                    self.configurations[index].start()
        except Exception as error:
            if not pending:
                raise
            # Triton's frontend has been tried for every target, but what comes before it has not.
            outcome = outcome_of(error)
            unknown = Outcome("inconclusive", f"it cannot be launched as {self.targets[0]}")
            for target in pending:
                is_known = target == self.targets[0] or isinstance(error, CompilationError)
                self.trials.append(Trial(index, target, outcome if is_known else unknown))

    def try_cell(
        self, index: int, target: str, given: InterpretedKernel, grid: Grid, values: Sequence[Any]
    ) -> None:
        trial = Trial(index, target, Outcome("ran"), is_empty=0 in grid)
        self.trials.append(trial)
        try:
            kernel = given.for_target(target, values)
            launch = kernel.bind(grid, values)
            launch.print = trial.printed.append
            source, buffers = kernel.source, buffers_of(kernel, launch)
            if not obstacle_to_case(kernel.interpreted, launch):
                launch.kept_bits = launch.copy_written_bits()
                trial.case = source, launch, list(map(self.read, launch.buffers))
            kernel.check_threads()
            inputs = list(map(self.read, buffers))
            with restoring(buffers):
                records = kernel.is_to_record(launch)
                settings = self.settings
                trial.check = run_and_check(kernel.interpreted, source, launch, settings, records)
                outputs = list(map(self.read, buffers))
        except Exception as error:
            trial.outcome = outcome_of(error)
            if isinstance(error, Error):
                # The debugger has been open on this launch.
                self.settings = replace(self.settings, debug=False)
            return
        trial.outcome = trial.check or Outcome("waived" if launch.waived else "ran")
        trial.has_results = True
        if trial.outcome.verdict != "unfit":
            label = self.configurations[index].label
            label += f" on {target}" if self.targets[1:] else ""
            scratch = self.settings.scratch or ()
            results = {
                b.name: Result(parts_of(b, source, launch, scratch), old, new)
                for b, old, new in zip(buffers, inputs, outputs, strict=True)
            }
            self.vote.add(len(self.trials) - 1, label, source, results)

    def read(self, buffer: Buffer) -> bytes:
        contents = buffer.read()
        first = self.contents.setdefault(buffer.name, contents)
        return first if first == contents else contents

    def judge(self) -> None:
        """Decides which cells are bad, and saves their cases."""
        for index, dissent in self.vote.dissents().items():
            blame(self.trials[index], dissent)
        served = {trial.target for trial in self.trials if trial.outcome.verdict != "unfit"}
        against = ["--against", self.settings.against or "emulator"]
        for trial in self.trials:
            verdict, error = trial.outcome.verdict, trial.outcome.error
            trial.is_bad = {
                "unfit": trial.target not in served,
                # The interpreter's own, such as an endless loop, is an error without a table too.
                "inconclusive": self.settings.strict or error is not None,
            }.get(verdict, error is not None)
            if trial.is_bad and isinstance(error, Error) and not trial.has_results:
                trial.save("run", *flags_for(error, self.settings))
            elif trial.is_bad:
                trial.save("diff", *against)
            trial.case = None

    def cell_of(self, trial: Trial, defers: bool = False) -> Cell:
        outcome = trial.outcome
        return Cell(
            self.kernel,
            self.place,
            self.configurations[trial.configuration].label,
            self.gpu if self.gpu and not self.settings.targets else trial.target,
            outcome.verdict,
            trial.is_bad,
            trial.is_bad and defers,
            outcome.message,
            outcome.case,
            outcome.command,
        )

    def report(self, defers: bool) -> list[Trial]:
        """Gives the bad ones, the worst first."""
        for trial in self.trials:
            if trial.is_bad or not trial.is_empty:
                count(self.cell_of(trial, defers))
            if trial.check:
                count_check(self.kernel, trial.check)
            if isinstance(trial.outcome.error, Error):
                count_fault(self.kernel, trial.outcome.error)
        for trial in self.trials:
            if trial.outcome.verdict == "inconclusive" and not trial.is_bad:
                reason = trial.outcome.message
                warn_once(f"{self.kernel} is not checked on {trial.target}: {reason}")
        bad = [trial for trial in self.trials if trial.is_bad]
        return sorted(bad, key=lambda trial: self.cell_of(trial).rank())

    def error_for(self, bad: list[Trial]) -> Error:
        worst = bad[0].outcome
        if isinstance(worst.error, Error):
            error = copy.copy(worst.error).with_traceback(worst.error.__traceback__)
        else:
            error = (Error if worst.verdict == "error" else InconclusiveError)(worst.message)
        error.args = ("\n".join(self.cell_of(trial).report() for trial in bad),)
        return error


class TooLarge(BaseException):
    """Ends a sweep from within a trial, whose own errors are all caught."""


def buffers_of(kernel: InterpretedKernel, launch: Launch) -> Sequence[Buffer]:
    """All that a launch can reach, which must be small enough to be copied."""
    buffers = launch.buffers
    if kernel.interpreted.takes_addresses and not excess_of(buffers):
        buffers = kernel.interpreted.reachable(launch)
    if excess := excess_of(buffers):
        raise TooLarge(excess)
    return buffers
