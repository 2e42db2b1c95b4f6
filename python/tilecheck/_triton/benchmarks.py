"""Keeps a script's benchmarks short, since the interpreter's times say nothing of a GPU's."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable, Sequence
from typing import Any

from triton import testing

from .. import _session
from .._reports import note


def time_once(
    fn: Callable[[], object],
    *_: Any,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
    **__: Any,
) -> float | list[float]:
    start = time.perf_counter()
    fn()
    milliseconds = (time.perf_counter() - start) * 1000
    if quantiles is not None:
        return [milliseconds] * len(quantiles) if len(quantiles) > 1 else milliseconds
    return [milliseconds] if return_mode == "all" else milliseconds


def install() -> None:
    for name in dir(testing):
        if name.startswith("do_bench"):
            setattr(testing, name, time_once)
    sweep = testing.Mark.run

    @functools.wraps(sweep)
    def run(mark: Any, *args: Any, **kwargs: Any) -> Any:
        if _session.settings.benchmarks:
            return sweep(mark, *args, **kwargs)
        name = getattr(mark.fn, "__name__", mark.fn)
        note(f"skipped the benchmark `{name}`; --benchmarks runs it")
        return None

    testing.Mark.run = run
