"""Evaluates launches in f64 too, and says once for each kernel which lines lose its accuracy."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from . import _native, _tally
from ._checked import excess_of
from ._kernel import Kernel, fields_of
from ._launch import Launch
from ._settings import Settings
from ._summary import accuracy_lines
from ._tally import Evaluated, OutputAccuracy, count

#: Of a compiled kernel's later launches, the 32nd is evaluated, the 64th, and so on.
FIRST_LAUNCHES = 16
#: A finding is printed again once its error has grown by this factor.
NEWS = 10

#: By the test that is running too.
launches: Counter[tuple[Kernel, str]] = Counter()
printed: dict[tuple[str, ...], float] = {}


class Origin(NamedTuple):
    """What only Triton knows of a launch."""

    label: str
    #: Its arguments and constants, as Python has them.
    values: Iterable[object]


def is_due(kernel: Kernel) -> bool:
    key = kernel, next((journal.test for journal in reversed(_tally.journals.values())), "")
    launches[key] += 1
    return launches[key] <= FIRST_LAUNCHES or launches[key].bit_count() == 1


def evaluate(
    kernel: Kernel, launch: Launch, origin: Origin, settings: Settings
) -> list[OutputAccuracy]:
    """Call it before the launch, which may overwrite its inputs."""
    if launch.is_empty() or any(b.is_on_gpu for b in launch.buffers) or not is_due(kernel):
        return []
    outputs: list[tuple[str, str, float, str, str, str]] = []
    if excess := excess_of(kernel.reachable(launch)):
        notes = [f"the launch cannot be judged: {excess}"]
    else:
        launch = kernel.translated(launch)
        outputs, notes = _native.evaluate_accuracy(
            kernel.native,
            launch.grid,
            fields_of(launch.buffers),
            launch.arguments,
            launch.views,
            [value for value in origin.values if isinstance(value, float)],
            settings.max_steps or 0,
        )
    nothing = "", "unknown", 0.0, "", "", json.dumps({"verdict": "unknown"})
    return [
        OutputAccuracy(kernel.name, kernel.launched.file, origin.label, *output, "\n".join(notes))
        for output in outputs or [nothing]
    ]


def report(findings: list[OutputAccuracy]) -> None:
    """Call it once the launch has ended with no fault."""
    if findings:
        count(Evaluated(findings[0].kernel))
    for finding in findings:
        count(finding)
    news = [
        each
        for each in findings
        if each.key not in printed or each.error > NEWS * printed[each.key]
    ]
    printed.update((each.key, each.error) for each in news)
    for line in accuracy_lines(news):
        print(f"tilecheck: {line}", file=sys.stderr)
