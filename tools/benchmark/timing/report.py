"""The rows of figures, and the targets that their ratios are held against."""

from __future__ import annotations

import math
import statistics
from collections.abc import Mapping

MIB = 1 << 20


def heading(text: str) -> None:
    print(f"\n{text}", flush=True)


def row(name: str, times: Mapping[str, float], peak_bytes: float | None = None) -> None:
    cells = "".join(f"  {title} {time * 1e3:8.2f}" for title, time in times.items())
    peak = "" if peak_bytes is None else f"  peak {peak_bytes / MIB:4.0f} MiB"
    print(f"{name:20}{cells}{peak}", flush=True)


class Target:
    """A limit on every ratio that is added, or on their geometric mean."""

    def __init__(self, what: str, least: float, most: float, is_for_mean: bool) -> None:
        self.what, self.least, self.most, self.is_for_mean = what, least, most, is_for_mean
        self.ratios: dict[str, float] = {}

    def report(self) -> bool:
        def holds(ratio: float) -> bool:
            return self.least <= ratio <= self.most

        if self.is_for_mean:
            value = statistics.geometric_mean(self.ratios.values())
            where, misses = f"the geometric mean of {len(self.ratios)}", []
        else:
            where = (min if self.least else max)(self.ratios, key=self.ratios.__getitem__)
            value = self.ratios[where]
            misses = [f"{name} {x:.3g}" for name, x in self.ratios.items() if not holds(x)]
        limit = f"at least {self.least}" if self.least else f"at most {self.most}"
        print(f"{'met' if holds(value) else 'MISSED':7}{self.what}, {limit}: {value:.3g} ({where})")
        if len(misses) > 1:
            print(f"{'':7}missed by {', '.join(misses)}")
        return holds(value)


class Report:
    def __init__(self) -> None:
        self.targets: dict[str, Target] = {}
        self.failures: list[str] = []

    def add(
        self,
        what: str,
        name: str,
        ratio: float,
        *,
        least: float = 0,
        most: float = math.inf,
        is_for_mean: bool = False,
    ) -> None:
        self.targets.setdefault(what, Target(what, least, most, is_for_mean)).ratios[name] = ratio

    def add_peak(self, name: str, peak_bytes: float, buffer_bytes: float) -> None:
        share = peak_bytes / (4 * buffer_bytes + 128 * MIB)
        self.add("peak memory / four times the buffers plus 128 MiB", name, share, most=1)

    def finish(self) -> bool:
        """Whether everything ran and met its target."""
        heading("Targets")
        met = [target.report() for target in self.targets.values()]
        for failure in self.failures:
            print(f"FAILED {failure}")
        return all(met) and not self.failures
