"""Times Triton's own interpreter. Prints a line with the seconds for each workload.

usage: TRITON_INTERPRET=1 python -m timing.triton_peer NAME...
"""

from __future__ import annotations

import math
import sys

import triton.language as tl

from .clock import scaled_up
from .workloads import Workload, make


def time_interpreter(workload: Workload) -> float:
    # Beside NumPy 2.4 or later, it cannot take the bound of a loop from an argument.
    arguments = [tl.constexpr(x) if isinstance(x, int) else x for x in workload.arguments]

    def run_first(count: int) -> None:
        workload.kernel[count,](*arguments)

    return scaled_up(run_first, workload.grid[0], math.prod(workload.grid))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(time_interpreter(make(name)), flush=True)
