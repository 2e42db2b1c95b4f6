"""Times every interface of tilecheck beside PyTorch and two other interpreters of Triton.

It needs Triton, PyTorch, safetensors and the tilecheck package, and exits with 1 if a figure misses
its target. docs/speed.md has the method.
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from timing.sections import Benchmark
from timing.workloads import WORKLOADS

SECTIONS = {
    "run": Benchmark.run,
    "script": Benchmark.script,
    "compiler": Benchmark.compiler,
    "growth": Benchmark.growth,
    "tools": Benchmark.tools,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tilecheck", help="the binary")
    parser.add_argument("--section", nargs="*", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--kernel", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--cases", type=Path, metavar="DIR", help="also time the cases below DIR")
    parser.add_argument("--ttsem", metavar="PYTHON", help="a Python that has ttsem, as a peer")
    parser.add_argument("--cores", type=int, help="only compare this many cores with one")
    parser.add_argument("--target", default="cuda:90", help="what to compile for")
    options = parser.parse_args()
    found = sorted(options.cases.rglob("case.json")) if options.cases else []
    if options.cases and not found:
        parser.error(f"there is no case below {options.cases}")

    benchmark = Benchmark(options.tilecheck, options.kernel, options.ttsem, options.target)
    if options.cores:
        benchmark.cores(options.cores)
    for section in () if options.cores else options.section:
        with benchmark.reporting(section):
            SECTIONS[section](benchmark)
    if found:
        benchmark.recordings(path.parent for path in found)
    return 0 if benchmark.report.finish() else 1


if __name__ == "__main__":
    sys.exit(main())
