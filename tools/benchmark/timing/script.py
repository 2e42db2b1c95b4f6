"""Times launches from a script, in a process of its own. Prints a line of JSON for each.

usage: python -m timing.script TARGET plain|passes|emulator NAME...
"""

from __future__ import annotations

import json
import sys
from functools import partial
from pathlib import Path

import torch

import tilecheck

from .clock import let_pytorch_rest, resident_bytes, seconds
from .workloads import Workload, make


def time_launches(workload: Workload, target: str, against: str | None) -> dict[str, float]:
    tilecheck.enable(target=target)
    arguments = [x.to("cuda") if torch.is_tensor(x) else x for x in workload.arguments]
    launch = partial(workload.kernel[workload.grid], *arguments)
    compiled = launch()

    def check() -> float:
        # A launch that finds its results in place shows no work, and so is followed by others.
        for ours, given in zip(arguments, workload.arguments, strict=True):
            if torch.is_tensor(ours):
                ours.copy_(given)
        let_pytorch_rest()
        return seconds(launch, runs=1)

    if against:
        tilecheck.enable(target=target, against=against, check_repeats=True)
    Path("/proc/self/clear_refs").write_text("5")  # This resets the peak.
    size = sum(tensor.nbytes for tensor in workload.tensors.values())
    others = resident_bytes("self", "VmRSS") - size
    if against:
        times = {"first": check(), "again": min(check(), check())}
    else:
        ir = compiled.asm["source" if workload.stage == "ttir" else workload.stage]
        given = zip(workload.kernel.params, arguments, strict=True)
        values = [value for parameter, value in given if not parameter.is_constexpr]
        times = {
            "launch": seconds(launch, runs=15),
            "run": seconds(partial(tilecheck.run, ir, workload.grid, values), runs=15),
        }
    return {**times, "peak": resident_bytes("self", "VmHWM") - others, "size": size}


if __name__ == "__main__":
    target, mode, *names = sys.argv[1:]
    for name in names:
        times = time_launches(make(name), target, None if mode == "plain" else mode)
        print(json.dumps(times), flush=True)
