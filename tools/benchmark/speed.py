"""Times tilecheck beside Triton's own interpreter and PyTorch. docs/speed.md has the method.

usage: speed.py TILECHECK [--cores N]

It needs Triton, PyTorch and safetensors, and exits with 1 if a figure misses its target.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import torch
import triton
from safetensors.torch import load_file, save_file
from triton.backends.compiler import GPUTarget
from workloads import (
    Workload,
    attention_workload,
    main_workloads,
    matmul_workload,
    other_workloads,
    vector_workload,
)

POINTERS = {
    torch.float32: "*fp32",
    torch.float16: "*fp16",
    torch.int32: "*i32",
    torch.int64: "*i64",
}


def seconds(work: Callable[[], object], runs: int = 7) -> float:
    return statistics.median(timeit.repeat(work, "gc.enable()", repeat=runs, number=1))


class Case:
    """A workload as a case in memory-backed files."""

    def __init__(self, tilecheck: str, workload: Workload) -> None:
        self.tilecheck, self.workload = tilecheck, workload
        self.owner = tempfile.TemporaryDirectory(dir="/dev/shm")
        self.folder = Path(self.owner.name)
        signature, constants, tensors = {}, {}, {}
        arguments: list[object] = []
        for parameter, value in zip(workload.kernel.params, workload.arguments, strict=True):
            if parameter.is_constexpr:
                signature[parameter.name], constants[parameter.name] = "constexpr", value
            elif isinstance(value, int):
                signature[parameter.name] = "i32"
                arguments.append({"value": value})
            else:
                signature[parameter.name], tensors[parameter.name] = POINTERS[value.dtype], value
                arguments.append({"buffer": parameter.name, "offset": 0})
        source = triton.compiler.ASTSource(workload.kernel, signature, constants)
        compiled = triton.compile(source, target=GPUTarget("cuda", 90, 32))
        (self.folder / "kernel.ttir").write_text(compiled.asm["ttir"])
        fields = {"format": 1, "kernel": "kernel.ttir", "grid": [*workload.grid, 1]}
        (self.folder / "case.json").write_text(json.dumps({**fields, "args": arguments}))
        save_file(tensors, self.folder / "inputs.safetensors")
        self.inputs = list(tensors)[:-1]
        self.size = sum(tensor.nbytes for tensor in tensors.values())

    def command(self, name: str, *flags: str) -> list[str]:
        output = ["-o", str(self.folder / "result.safetensors")] if name == "run" else []
        return [self.tilecheck, name, str(self.folder), *output, *flags]

    def time(self, name: str, *flags: str, runs: int = 7) -> float:
        command = self.command(name, *flags)
        time.sleep(0.3)  # PyTorch's threads keep the cores busy for a while after their work.
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True), runs)

    def extra_mebibytes(self) -> float:
        """The peak memory of `run`, beyond the buffers."""
        # A child's peak starts at the size of its parent, so a small Python goes between.
        probe = (
            "import resource as r, subprocess as s, sys;"
            "s.run(sys.argv[1:], check=True, capture_output=True);"
            "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
        )
        peak = subprocess.check_output([sys.executable, "-S", "-c", probe, *self.command("run")])
        return (int(peak) * 1024 - self.size) / 2**20

    def run_pytorch(self) -> None:
        tensors = load_file(self.folder / "inputs.safetensors")
        result = self.workload.in_pytorch(*(tensors[name] for name in self.inputs))
        save_file({"out": result.contiguous()}, self.folder / "pytorch.safetensors")

    def check_and_record(self) -> None:
        """Holds the result of `run` against PyTorch's, and lets it stand in for a recording."""
        ours, theirs = (
            load_file(self.folder / f"{name}.safetensors")["out"] for name in ("result", "pytorch")
        )
        torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-3 * theirs.abs().max().item())
        save_file({"out": ours}, self.folder / "outputs.safetensors")


def time_interpreter() -> None:
    """It runs programs one by one, so a part of the grid is timed and scaled up."""
    times = {}
    for workload in itertools.chain(main_workloads(), other_workloads()):
        (columns, rows), arguments = workload.grid, workload.arguments
        for part in (4**power for power in itertools.count()):
            start = time.perf_counter()
            workload.kernel[min(part, columns), rows](*arguments)
            taken = time.perf_counter() - start
            if taken > 0.2 or part >= columns:
                times[workload.name] = taken * columns / min(part, columns)
                break
    print(json.dumps(times))


def measure_table(tilecheck: str) -> dict[str, dict[str, float]]:
    environment = {**os.environ, "TRITON_INTERPRET": "1"}
    interpreter = json.loads(subprocess.check_output([sys.executable, __file__], env=environment))
    table = {}
    for workload in itertools.chain(main_workloads(), other_workloads()):
        case = Case(tilecheck, workload)
        row = {"Triton": interpreter[workload.name], "PyTorch": seconds(case.run_pytorch)}
        row["run"] = case.time("run")
        row["checks"] = case.time("run", "--check-races", "--check-nan", runs=3)
        case.check_and_record()
        row["diff"] = case.time("diff", "--against", "recorded", runs=3)
        times = "".join(f"  {name} {time * 1e3:7.1f} ms" for name, time in row.items())
        row["memory"] = case.extra_mebibytes()
        print(f"{workload.name:14}{times}  beyond the buffers {row['memory']:3.0f} MiB")
        table[workload.name] = row
    return table


def holds(what: str, value: float, least: float = 0, most: float = float("inf")) -> bool:
    met = least <= value <= most
    target = f"at least {least}" if least else f"at most {most}"
    print(f"{what}: {value:.2f} ({target}{'' if met else ': MISSED'})")
    return met


def check_targets(tilecheck: str) -> bool:
    table = measure_table(tilecheck)
    rows = [table[workload.name] for workload in main_workloads()]

    def ratios(upper: str, lower: str) -> list[float]:
        return [row[upper] / row[lower] for row in rows]

    small, usual, large = (
        Case(tilecheck, vector_workload(size)).time("run") for size in (1000, 1 << 22, 10 << 22)
    )
    behind = statistics.geometric_mean(ratios("run", "PyTorch"))
    return all(
        [
            holds("Triton's interpreter / run, the lowest", min(ratios("Triton", "run")), least=50),
            holds("run / PyTorch, the geometric mean", behind, most=3),
            holds("diff / run, the highest", max(ratios("diff", "run")), most=10),
            holds("every check / run, the highest", max(ratios("checks", "run")), most=5),
            holds("MiB beyond the buffers", max(row["memory"] for row in table.values()), most=64),
            holds("ten times the data / the usual", large / usual, most=12),
            holds("milliseconds for a small case", small * 1e3, most=10),
        ]
    )


def check_scaling(tilecheck: str, cores: int) -> bool:
    met = True
    for workload in (matmul_workload(4096), attention_workload(8192)):
        case = Case(tilecheck, workload)
        one, many = (case.time("run", "-j", str(jobs), runs=3) for jobs in (1, cores))
        met &= holds(f"{workload.name}, one core / {cores}", one / many, least=cores * 10 / 16)
    return met


def main() -> int:
    torch.manual_seed(0)
    if os.environ.get("TRITON_INTERPRET"):
        time_interpreter()
        return 0
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("tilecheck")
    parser.add_argument("--cores", type=int, help="only compare this many cores with one")
    options = parser.parse_args()
    if options.cores:
        return 0 if check_scaling(options.tilecheck, options.cores) else 1
    return 0 if check_targets(options.tilecheck) else 1


if __name__ == "__main__":
    sys.exit(main())
