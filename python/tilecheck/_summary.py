"""What a run says at its end, in words and as JSON."""

from __future__ import annotations

import json
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ._errors import Error
from ._settings import Settings
from ._table import Cell, table_json, table_lines
from ._tally import (
    BEGUN,
    ENDED,
    Checked,
    Evaluated,
    Found,
    Launched,
    OutputAccuracy,
    Recorded,
    Repeated,
    Running,
    Stopped,
    Tally,
    Waived,
)
from ._waivers import Waiver

FORMAT = 1
#: The JSON lists them all.
MOST_TESTS_SHOWN = 10


class Section(NamedTuple):
    lines: list[str]
    #: Keys at the top of the JSON.
    fields: dict[str, object]
    #: Whether a script prints the lines too. pytest prints all.
    is_news: bool = True


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 'es' if noun.endswith(('ch', 'ss')) else 's'}"


def completeness(tally: Tally, settings: Settings) -> Section:
    running = tally.of(Running)
    gaps = list(tally.gaps)
    if unfinished := running[BEGUN] - running[ENDED]:
        gaps.append(f"{counted(unfinished, 'launch')} did not end, as when a process is killed")
    return Section([f"incomplete: {gap}" for gap in gaps], {"complete": not gaps, "gaps": gaps})


def launches(tally: Tally, settings: Settings) -> Section:
    kernels = tally.of(Launched)
    asked = {"checked": settings.against, "recorded": settings.record}
    missed = " or ".join(job for job, is_asked in asked.items() if is_asked)
    if kernels:
        line = f"{counted(kernels.total(), 'launch')} of {counted(len(kernels), 'kernel')}"
    else:
        line = f"no kernel was launched, so nothing was {missed or 'checked'}"
    listed = [{"name": k.kernel, "file": k.file, "launches": n} for k, n in sorted(kernels.items())]
    fields = {"launches": kernels.total(), "kernels": listed}
    return Section([line], fields, is_news=bool(missed) and not kernels)


def counts_of_test(tally: Tally, test: str) -> dict[str, int]:
    found = tally.of(Found, test)
    warnings = sum(times for each, times in found.items() if each.verdict == "warning")
    return {
        "launches": tally.of(Launched, test).total(),
        "faults": found.total() - warnings,
        "warnings": warnings,
        "waived": tally.of(Waived, test).total(),
    }


def tests(tally: Tally, settings: Settings) -> Section:
    outcomes = dict(sorted((tally.outcomes or {}).items()))
    counts = {test: counts_of_test(tally, test) for test in outcomes}
    run = [test for test, outcome in outcomes.items() if outcome != "skipped"]
    idle = [test for test in run if not counts[test]["launches"]]
    lines = [f"{len(idle)} of {counted(len(run), 'test')} launched nothing:"] if idle else []
    lines += [f"  {test}" for test in idle[:MOST_TESTS_SHOWN]]
    if len(idle) > MOST_TESTS_SHOWN:
        lines.append(f"  and {len(idle) - MOST_TESTS_SHOWN} more")
    listed = {test: {"outcome": outcome, **counts[test]} for test, outcome in outcomes.items()}
    return Section(lines, {"tests": listed, "tests_without_launches": idle})


def by_line(tally: Tally, noun: str, is_wanted: Callable[[Found], bool]) -> Section:
    groups: defaultdict[Found, Counter[str]] = defaultdict(Counter)
    examples: dict[Found, Found] = {}
    for test in sorted(tally.counts):
        for found, times in tally.of(Found, test).items():
            if is_wanted(found):
                examples.setdefault(found.without_numbers(), found)
                groups[found.without_numbers()][test] += times
    total = sum(group.total() for group in groups.values())
    lines, listed = [f"{counted(total, noun)}:"] if total else [], []
    outcomes = tally.outcomes or {}
    for key in sorted(groups, key=lambda found: (found.file, found.line, found)):
        found, times = examples[key], groups[key].total()
        label = " ".join(filter(None, [found.verdict, found.check and f"[{found.check}]"]))
        lines.append(f"  {times} x {label}: {found.message}")
        names = [test for test in groups[key] if test]
        # A test that has swallowed a fault shows nowhere else, so it comes first.
        names.sort(key=lambda test: outcomes.get(test) == "failed")
        if names and found.verdict != "warning":
            more = f" and {counted(len(names) - 1, 'other test')}" if names[1:] else ""
            lines.append(f"    in {names[0]} ({outcomes.get(names[0], 'unfinished')}){more}")
        listed.append({**found._asdict(), "count": times, "tests": names})
    return Section(lines, {f"{noun}s": listed})


def faults(tally: Tally, settings: Settings) -> Section:
    total = sum(times for found, times in tally.of(Found).items() if found.verdict != "warning")
    has_ended_script = isinstance(getattr(sys, "last_value", None), Error)
    section = by_line(tally, "fault", lambda found: found.verdict != "warning")
    return section._replace(is_news=total > has_ended_script)


def warnings(tally: Tally, settings: Settings) -> Section:
    section = by_line(tally, "warning", lambda found: found.verdict == "warning")
    return section._replace(is_news=False)


def waivers(tally: Tally, settings: Settings) -> Section:
    waived = sorted(tally.of(Waived).items(), key=lambda item: (item[0].file, item[0].line))
    matched = {(each.origin, each.check) for each, _ in waived}
    unused = [each for each in sorted(tally.of(Waiver)) if (each.origin, each.check) not in matched]
    lines = [f"{sum(times for _, times in waived)} waived:"] if waived else []
    for each, times in waived:
        lines.append(f"  {times} x [{each.check}] {each.file}:{each.line} {each.reason}".rstrip())
    lines += [f"{counted(len(unused), 'waiver')} matched nothing:"] if unused else []
    lines += [f"  {each.origin}: [{each.check}] for {each.file}:{each.line}" for each in unused]
    listed = [{**each._asdict(), "count": times} for each, times in waived]
    return Section(lines, {"waived": listed, "unused_waivers": [w._asdict() for w in unused]})


def verdicts(tally: Tally, settings: Settings) -> Section:
    checks = tally.of(Checked)
    kinds: Counter[str] = Counter()
    for check, times in checks.items():
        kinds[check.verdict] += times
    covers = {c.cover: times for c, times in checks.most_common() if c.verdict == "agree"}
    counts = ", ".join(f"{n} {kind}" for kind, n in kinds.most_common() if kind != "waived")
    lines = [f"launches on which the compiler was checked: {counts}"] if counts else []
    lines += [f"of {n} that agree{'s' if n == 1 else ''}, {cover}" for cover, n in covers.items()]
    if settings.against and not checks and tally.of(Launched):
        lines.append("the compiler was checked on no launch")
    if waived := kinds["waived"]:
        lines.append(f"launches with a waived fault, which cannot be checked: {waived}")
    if repeats := tally.of(Repeated).total():
        lines.append(f"launches that repeat one that agrees, and were not checked: {repeats}")
    return Section(lines, {"verdicts": dict(kinds), "covers": covers, "repeats": repeats})


def accuracy_lines(findings: Iterable[OutputAccuracy]) -> Iterator[str]:
    groups: defaultdict[tuple[str, str, str], list[str]] = defaultdict(list)
    for each in findings:
        groups[each.kernel, each.label, each.notes] += each.text.splitlines()
    for (kernel, label, notes), lines in groups.items():
        yield f"the accuracy of {kernel}{f' ({label})' if label else ''}:"
        yield from (f"  {line}" for line in (*lines, *notes.splitlines()))


def accuracy(tally: Tally, settings: Settings) -> Section:
    """A script has printed each finding when it was made."""
    evaluated, total = tally.of(Evaluated).total(), tally.of(Launched).total()
    if not settings.accuracy and not evaluated:
        return Section([], {})
    by_error = sorted(tally.of(OutputAccuracy), key=lambda each: each.error)
    worst = [each for _, each in sorted({each.key: each for each in by_error}.items())]
    listed = [
        {
            "kernel": each.kernel,
            "file": each.file,
            "constants": each.label,
            **json.loads(each.json),
            "launch_notes": each.notes.splitlines(),
        }
        for each in worst
    ]
    lines = [] if tally.outcomes is None else list(accuracy_lines(worst))
    if evaluated < total or not total:
        lines.append(f"accuracy was evaluated on {evaluated} of {counted(total, 'launch')}")
    return Section(lines, {"accuracy": listed})


def table(tally: Tally, settings: Settings) -> Section:
    cells = tally.of(Cell)
    return Section(list(table_lines(cells, settings.targets)), {"table": table_json(cells)})


def recordings(tally: Tally, settings: Settings) -> Section:
    cases = {case.folder: times for case, times in tally.of(Recorded).items()}
    if settings.record is not None and tally.of(Launched):
        cases.setdefault(str(settings.record), 0)
    lines = [f"saved {counted(times, 'case')} in {folder}" for folder, times in cases.items()]
    return Section(lines, {"recorded": cases})


def breakpoints(tally: Tally, settings: Settings) -> Section:
    missed = [line for line in settings.debug_lines if line not in tally.of(Stopped)]
    return Section([f"no kernel has stopped at {file}:{line}" for file, line in missed], {})


SECTIONS: list[Callable[[Tally, Settings], Section]] = [
    completeness,
    launches,
    tests,
    faults,
    warnings,
    waivers,
    verdicts,
    accuracy,
    recordings,
    breakpoints,
    table,
]


def summarize(tally: Tally, settings: Settings) -> Section:
    tally.update()
    sections = [section(tally, settings) for section in SECTIONS]
    shown = [section for section in sections if section.is_news or tally.outcomes is not None]
    return Section(
        [line for section in shown for line in section.lines],
        {key: value for section in sections for key, value in section.fields.items()},
    )


def write_json(path: str | os.PathLike[str], fields: Mapping[str, object]) -> None:
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(json.dumps({"format": FORMAT, **fields}, indent=2) + "\n")
    except OSError as problem:
        raise Error(f"{path}: cannot write the summary: {problem.strerror}") from None
