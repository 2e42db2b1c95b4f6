"""The table of kernel, configuration and target, from the cells that a run has counted."""

from __future__ import annotations

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ._errors import EXIT_CODES

#: What a launch can give, the worst first. A cell shows the worst of its launches.
VERDICTS = (
    "mismatch",
    "crash",
    "disagree",
    "error",
    "undefined",
    "inconclusive",
    "waived",
    "unfit",
    "ran",
    "agree",
    "repeat",
)
#: A longer table has one row for a kernel's good configurations that fare alike.
MOST_UNFOLDED_ROWS = 24
#: For each of `inconclusive` and `unfit`. The JSON has all.
MOST_REASONS = 8


class Cell(NamedTuple):
    """One launch of a kernel in one configuration, for one target."""

    kernel: str
    #: Where the kernel is defined, which tells kernels of one name apart.
    place: str
    configuration: str
    target: str
    verdict: str
    is_bad: bool = False
    #: Whether it is bad, and has been left for the end of the test or of the run to report.
    is_deferred: bool = False
    message: str = ""
    case: str = ""
    command: str = ""

    def rank(self) -> tuple[bool, int]:
        return not self.is_bad, VERDICTS.index(self.verdict)

    def report(self) -> str:
        lines = self.message.splitlines()
        if self.command:
            lines.append(f"to see it again: {self.command}")
        how = f" with {self.configuration}" if self.configuration else ""
        body = textwrap.indent("\n".join(lines), "  ")
        return f"{self.verdict}: {self.kernel}{how} on {self.target}\n{body}"


def worst_of(launches: Counter[Cell]) -> list[Cell]:
    """One launch for each cell: the bad cells first, and otherwise in the order of the run."""
    cells: dict[tuple[str, ...], Cell] = {}
    for launch in launches:
        cells[launch[:4]] = min(cells.get(launch[:4], launch), launch, key=Cell.rank)
    return sorted(cells.values(), key=lambda cell: not cell.is_bad)


def deferred_in(launches: Counter[Cell]) -> list[Cell]:
    """The bad cells that no exception has reported, the worst first."""
    deferred = Counter(launch for launch in launches if launch.is_deferred)
    return sorted(worst_of(deferred), key=Cell.rank)


def exit_code_of(cell: Cell) -> int:
    return EXIT_CODES[
        {"disagree": "mismatch", "unfit": "inconclusive"}.get(cell.verdict, cell.verdict)
    ]


def rows_of(cells: list[Cell], targets: Sequence[str]) -> Iterator[tuple[str, ...]]:
    rows: defaultdict[tuple[str, str, str], dict[str, Cell]] = defaultdict(dict)
    for cell in cells:
        rows[cell[:3]][cell.target] = cell
    places = Counter(kernel for kernel, _ in {key[:2] for key in rows})
    folds: defaultdict[tuple[object, ...], list[str]] = defaultdict(list)
    for number, ((kernel, place, configuration), row) in enumerate(rows.items()):
        words = {t: c.verdict.upper() if c.is_bad else c.verdict for t, c in row.items()}
        is_alone = len(rows) <= MOST_UNFOLDED_ROWS or any(cell.is_bad for cell in row.values())
        name = f"{kernel} ({place})" if places[kernel] > 1 else kernel
        key = number if is_alone else None, name, *(words.get(target, "-") for target in targets)
        folds[key].append(configuration)
    for (_, *columns), folded in folds.items():
        yield *map(str, columns), f"{len(folded)} configurations" if folded[1:] else folded[0]


def table_lines(launches: Counter[Cell], named_targets: Sequence[str]) -> Iterator[str]:
    if not (cells := worst_of(launches)):
        return
    counts = Counter(cell.verdict for cell in sorted(cells, key=Cell.rank))
    bad = [cell for cell in cells if cell.is_bad]
    verdicts = ", ".join(f"{times} {verdict}" for verdict, times in counts.items())
    yield f"bad cells of kernel, configuration and target: {len(bad)} of {len(cells)} ({verdicts})"

    targets = list(dict.fromkeys([*named_targets, *(cell.target for cell in cells)]))
    rows = [("kernel", *targets, "configuration"), *rows_of(cells, targets)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()

    for cell in bad:
        yield from cell.report().splitlines()
    for verdict, words in {"inconclusive": "not checked", "unfit": "unfit"}.items():
        reasons = Counter(
            f"on {cell.target}: {cell.message.splitlines()[0]}"
            for cell in cells
            if cell.verdict == verdict and not cell.is_bad
        )
        for reason, times in reasons.most_common(MOST_REASONS):
            yield f"{times} {words} {reason}"
        if rest := sum(times for _, times in reasons.most_common()[MOST_REASONS:]):
            yield f"{rest} more {words} for other reasons"


def table_json(launches: Counter[Cell]) -> list[dict[str, Any]]:
    verdicts: defaultdict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for launch, times in launches.items():
        verdicts[launch[:4]][launch.verdict] += times
    return [
        {
            "kernel": cell.kernel,
            "place": cell.place,
            "configuration": cell.configuration,
            "target": cell.target,
            "verdict": cell.verdict,
            "bad": cell.is_bad,
            "launches": dict(verdicts[cell[:4]]),
            "message": cell.message,
            "case": cell.case or None,
            "command": cell.command or None,
        }
        for cell in worst_of(launches)
    ]
