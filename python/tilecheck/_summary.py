"""What a run says at its end, in words and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from ._settings import Settings
from ._table import Cell, table_json, table_lines
from ._tally import Checked, Launched, Recorded, Repeated, Tally


class Section(NamedTuple):
    lines: list[str]
    #: Keys at the top of the JSON.
    fields: dict[str, object]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 'es' if noun.endswith(('ch', 'ss')) else 's'}"


def launches(tally: Tally, settings: Settings) -> Section:
    kernels = tally.of(Launched)
    asked = {"checked": settings.against, "recorded": settings.record}
    missed = " or ".join(job for job, is_asked in asked.items() if is_asked)
    lines = [f"no kernel was launched, so nothing was {missed}"] if missed and not kernels else []
    return Section(lines, {"launches": kernels.total()})


def verdicts(tally: Tally, settings: Settings) -> Section:
    checks = tally.of(Checked)
    kinds: Counter[str] = Counter()
    for check, times in checks.items():
        kinds[check.verdict] += times
    covers = {c.cover: times for c, times in checks.most_common() if c.verdict == "agree"}
    counts = ", ".join(f"{times} {kind}" for kind, times in kinds.most_common())
    lines = [f"launches on which the compiler was checked: {counts}"] if kinds else []
    lines += [f"of {n} that agree{'s' if n == 1 else ''}, {cover}" for cover, n in covers.items()]
    if repeats := tally.of(Repeated).total():
        lines.append(f"launches that repeat one that agrees, and were not checked: {repeats}")
    return Section(lines, {"verdicts": dict(kinds), "covers": covers, "repeats": repeats})


def table(tally: Tally, settings: Settings) -> Section:
    cells = tally.of(Cell)
    return Section(list(table_lines(cells, settings.targets)), {"table": table_json(cells)})


def recordings(tally: Tally, settings: Settings) -> Section:
    cases = {case.folder: times for case, times in tally.of(Recorded).items()}
    if settings.record is not None and tally.of(Launched):
        cases.setdefault(str(settings.record), 0)
    lines = [f"saved {counted(times, 'case')} in {folder}" for folder, times in cases.items()]
    return Section(lines, {"recorded": cases})


SECTIONS: list[Callable[[Tally, Settings], Section]] = [
    launches,
    verdicts,
    recordings,
    table,
]


def summarize(tally: Tally, settings: Settings) -> Section:
    tally.update()
    sections = [section(tally, settings) for section in SECTIONS]
    return Section(
        [line for section in sections for line in section.lines],
        {key: value for section in sections for key, value in section.fields.items()},
    )
