"""What a sweep has found in one configuration, for one target."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field, replace
from typing import Any

import triton
from triton.compiler.errors import CompilationError, CompileTimeAssertionFailure
from triton.runtime.errors import PTXASError

from .._case import Source
from .._errors import Error, MismatchError
from .._judge import Outcome, save_failure
from .._launch import Launch
from .._vote import Dissent

#: Triton's autotuner passes over a configuration that raises one of these.
UNFIT = (triton.OutOfResources, CompileTimeAssertionFailure, PTXASError)


@dataclass
class Trial:
    configuration: int
    target: str
    outcome: Outcome
    #: What the check of the compiler gave, if there was one.
    check: Outcome | None = None
    #: Whether the interpreter came to the end.
    has_results: bool = False
    dissents: bool = False
    is_bad: bool = False
    is_empty: bool = False
    printed: list[str] = field(default_factory=list)
    #: What a case needs, if one can hold the launch. It is dropped when the sweep ends.
    case: tuple[Source, Launch, list[bytes]] | None = None

    def repeated(self) -> Trial:
        """Without the frames of a traceback, which would keep the launch's tensors alive."""
        error = copy.copy(self.outcome.error) if isinstance(self.outcome.error, Error) else None
        outcome = replace(self.outcome.repeated(), error=error)
        return replace(
            self, outcome=outcome, check=self.check and self.check.repeated(), printed=[]
        )

    def save(self, verb: str, *flags: str, recording: Any = None) -> None:
        if self.case and not self.outcome.case:
            self.outcome = self.outcome.with_case(verb, save_failure(*self.case, recording), *flags)


def outcome_of(error: Exception) -> Outcome:
    if isinstance(error, Error):
        return Outcome(error.verdict, str(error), error, may_change=error.verdict == "inconclusive")
    verdict = "unfit" if isinstance(error, UNFIT) else "error"
    if not isinstance(error, CompilationError):
        return Outcome(verdict, f"{type(error).__name__}: {error}", error)
    cause = error
    while isinstance(cause.__cause__, CompilationError):
        cause = cause.__cause__
    # Its own text starts with the kernel's source.
    lines = [
        f"it does not compile: {cause.error_message or cause.__cause__ or 'an assertion fails'}"
    ]
    if cause.src and (number := getattr(cause.node, "lineno", 0)):
        lines.append("  " + cause.src.splitlines()[number - 1].strip())
    return Outcome(verdict, "\n".join(lines), error)


def preference_of(trial: Trial) -> tuple[bool, ...]:
    """Least for the configuration that a script had best go on with."""
    return trial.dissents, trial.outcome.verdict == "unfit", trial.is_bad


def blame(trial: Trial, dissent: Dissent) -> None:
    """The case has the other results as its recording. A fault of the compiler comes first."""
    trial.dissents = True
    if trial.outcome.case:
        return
    trial.outcome = Outcome("disagree", dissent.message, MismatchError(dissent.message))
    if trial.case:
        source, launch, inputs = trial.case
        other = dissent.against
        origin = {
            "target": source.target,
            "triton": triton.__version__,
            "device": f"the interpreter, with {other.label}",
        }
        outputs = [
            other.results[buffer.name].after if buffer.name in other.results else contents
            for buffer, contents in zip(launch.buffers, inputs, strict=True)
        ]
        trial.save("diff", "--against", "recorded", recording=(origin, outputs))
