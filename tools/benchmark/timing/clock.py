"""Times and peaks of memory. It needs only the standard library."""

from __future__ import annotations

import itertools
import re
import statistics
import subprocess
import tempfile
import time
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple


def let_pytorch_rest() -> None:
    """Its threads keep the cores busy for a while after their work."""
    time.sleep(0.3)


def seconds(work: Callable[[], object], runs: int = 7) -> float:
    """The median. Work that takes long is repeated less often."""
    times: list[float] = []
    while len(times) < runs and sum(times) < 1:
        times.append(timeit.timeit(work, "gc.enable()", number=1))
    return statistics.median(times)


def scaled_up(run_first: Callable[[int], object], most: int, total: int) -> float:
    """The time for `total` programs that run one by one, scaled up from `most` or fewer."""
    for count in (min(4**power, most) for power in itertools.count()):
        start = time.perf_counter()
        run_first(count)
        taken = time.perf_counter() - start
        if taken > 0.2 or count == most:
            break
    return taken * total / count


def resident_bytes(process: int | str, field: str) -> int:
    """`field` is VmRSS for now, or VmHWM for the peak. A process that has ended has none."""
    found = re.search(rf"{field}:\s*(\d+) kB", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) * 1024 if found else 0


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int


def watch(command: Sequence[str]) -> Usage:
    """Runs it once. The peak is its own, where `getrusage` would count Triton's process too."""
    with tempfile.TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen(command, stdout=output, stderr=output)
        while process.poll() is None:
            peak = max(peak, resident_bytes(process.pid, "VmHWM"))
            time.sleep(max(0.0005, (time.perf_counter() - start) / 200))
        taken = time.perf_counter() - start
        if process.returncode:
            output.seek(0)
            raise subprocess.CalledProcessError(process.returncode, command, output.read())
    return Usage(taken, peak)


def measure(command: Sequence[str], runs: int = 7) -> Usage:
    """Watching slows a short command down, so that is timed apart."""
    first = watch(command)
    if first.seconds > 2:
        return first
    quiet = subprocess.DEVNULL
    taken = seconds(lambda: subprocess.run(command, check=True, stdout=quiet, stderr=quiet), runs)
    return Usage(taken, first.peak_bytes)
