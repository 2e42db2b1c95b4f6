"""The sections of the benchmark, one for each way of using tilecheck."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch

from . import workloads
from .cases import Case, write_case
from .clock import Usage, measure, seconds, watch
from .report import Report, heading, row
from .workloads import FIRST_SIX, GROWING, REAL_SIZES, Workload, make

AGAINST = ("passes", "emulator")
#: The most that a plain launch with atomics may take, in times PyTorch's time.
WITH_ATOMICS = {
    "split-k": 5,
    "locks": 40,
    "scatter-add": 40,
    "histogram": 40,
    "layer-norm-backward": 40,
}
#: A fixed cost decides its time, so it has no ratios.
SMALL = "small-add"


def lines_of(module: str, *words: str, python: str = sys.executable, **variables: str) -> list[Any]:
    """What a module of this package prints, in a process of its own."""
    inherited = os.environ.get("PYTHONPATH") if python == sys.executable else None
    paths = [str(Path(__file__).parents[1]), *filter(None, [inherited])]
    environment = {**os.environ, **variables, "PYTHONPATH": os.pathsep.join(paths)}
    command = [python, "-m", f"{__package__}.{module}", *words]
    done = subprocess.run(command, env=environment, check=True, capture_output=True, text=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


@dataclass
class Benchmark:
    tilecheck: str
    #: The workloads that were chosen.
    names: list[str]
    #: A Python that has ttsem.
    ttsem: str | None
    target: str
    report: Report = field(default_factory=Report)

    @contextlib.contextmanager
    def reporting(self, name: str) -> Iterator[None]:
        """A command that fails, or gives no `agree`, fails the benchmark but does not end it."""
        try:
            yield
        except subprocess.CalledProcessError as error:
            said = (error.stderr or error.output or "").strip()[-400:]
            self.report.failures.append(f"{name}: {error}\n{said}")

    @contextlib.contextmanager
    def case(self, name: str, source: Workload | Path) -> Iterator[Case]:
        with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch, self.reporting(name):
            folder = Path(scratch, "case")
            if isinstance(source, Path):
                shutil.copytree(source, folder)
            else:
                write_case(folder, source, self.target)
            yield Case(self.tilecheck, folder, Path(scratch))

    def add_peaks(self, name: str, case: Case, usages: dict[str, Usage]) -> int:
        for command, usage in usages.items():
            self.report.add_peak(f"{command} of {name}", usage.peak_bytes, case.size)
        return max(usage.peak_bytes for usage in usages.values())

    def run(self) -> None:
        heading("`run` and `diff --against recorded`, beside the peers and PyTorch with files (ms)")
        interpreter = lines_of("triton_peer", *self.names, TRITON_INTERPRET="1")
        for name, in_triton in zip(self.names, interpreter, strict=True):
            workload = make(name)
            with self.case(name, workload) as case:
                peers = {"Triton": in_triton}
                if self.ttsem:
                    (peers["ttsem"],) = lines_of("ttsem_peer", str(case.folder), python=self.ttsem)
                in_pytorch = case.time_pytorch(workload)
                usages = {"run": case.run(), "--check-nan": case.run("--check-nan")}
                case.record(workload)
                usages["diff"] = case.diff("recorded")
                times = {command: usage.seconds for command, usage in usages.items()}
                peak = self.add_peaks(name, case, usages)
                row(name, {**peers, "PyTorch": in_pytorch, **times}, peak)
                self.judge_run(name, times, in_pytorch, peers)

    def judge_run(
        self, name: str, times: dict[str, float], in_pytorch: float, peers: dict[str, float]
    ) -> None:
        add, run = self.report.add, times["run"]
        add("diff --against recorded / run", name, times["diff"] / run, most=5)
        if name == SMALL:
            add("milliseconds for a small run", name, run * 1e3, most=10)
            return
        for peer, taken in peers.items():
            add(f"{peer}'s interpreter / run", name, taken / run, least=25)
        if name in FIRST_SIX:
            add("run / PyTorch", name, run / in_pytorch, most=1.5, is_for_mean=True)
            add("run --check-nan / run", name, times["--check-nan"] / run, most=5)

    def script(self) -> None:
        heading("A launch from a script and `tilecheck.run`, beside PyTorch in memory (ms)")
        for name, ours in zip(
            self.names, lines_of("script", self.target, "plain", *self.names), strict=True
        ):
            workload = make(name)
            tensors = SimpleNamespace(**workload.tensors)
            in_pytorch = seconds(
                partial(workload.in_pytorch, tensors, torch.zeros_like(tensors.out)), runs=15
            )
            times = {"PyTorch": in_pytorch, "launch": ours["launch"], "tilecheck.run": ours["run"]}
            row(name, times, ours["peak"])
            self.report.add_peak(f"a launch of {name}", ours["peak"], ours["size"])
            ratio, add = ours["launch"] / in_pytorch, self.report.add
            if name in WITH_ATOMICS:
                add(f"a launch of {name} / PyTorch", name, ratio, most=WITH_ATOMICS[name])
            elif name != SMALL and workload.stage == "ttir":
                add("a launch without atomics / PyTorch", name, ratio, most=2, is_for_mean=True)

    def compiler(self) -> None:
        heading("Checks of the compiler, less Triton's time, from a script and by `diff` (ms)")
        names = [name for name in self.names if make(name).stage == "ttir"]
        plain = dict(zip(names, lines_of("script", self.target, "plain", *names), strict=True))
        for name in names:
            with self.case(name, make(name)) as case:
                launch = plain[name]["launch"]
                times, peaks = {"Triton": case.compile_seconds, "launch": launch}, []
                for against in AGAINST:
                    # Each has a new process, and so starts Triton as `compile` does.
                    (ours,) = lines_of("script", self.target, against, name)
                    times[against] = ours["first"] - case.compile_seconds
                    times[f"{against} again"] = ours["again"]
                    peaks.append(ours["peak"])
                    self.report.add_peak(f"--against {against} of {name}", ours["peak"], case.size)
                    if name != SMALL:
                        ratio = times[against] / launch
                        self.report.add(f"--against {against} / a launch", name, ratio, most=40)
                for against in AGAINST if name in (*REAL_SIZES, SMALL) else ():
                    usage = case.diff(against)
                    times[f"diff {against}"] = usage.seconds - case.compile_seconds
                    peaks.append(self.add_peaks(name, case, {f"diff {against}": usage}))
                row(name, times, max(peaks))

    def growth(self) -> None:
        heading("Once and ten times the data, with Triton's time left out (ms)")
        for name in (name for name in GROWING if name in self.names):
            rows = []
            # With less data, a check would be lost in the noise of Triton's time.
            for factor in (4, 40):
                workload = GROWING[name](factor)
                with self.case(name, workload) as case:
                    usages = {"run": case.run()}
                    case.record(workload)
                    usages |= {f"diff {each}": case.diff(each) for each in ("recorded", *AGAINST)}
                    times = {command: usage.seconds for command, usage in usages.items()}
                    for against in AGAINST:
                        # What is left of a short check could be less than the noise.
                        beyond = times[f"diff {against}"] - case.compile_seconds
                        times[f"diff {against}"] = max(beyond, times["diff recorded"])
                    row(
                        f"{name} x {factor}",
                        times,
                        self.add_peaks(f"{name} x {factor}", case, usages),
                    )
                    rows.append(times)
            for command in rows[0] if len(rows) == 2 else ():
                ratio = rows[1][command] / rows[0][command]
                self.report.add("ten times the data / once", f"{command} of {name}", ratio, most=12)

    def tools(self) -> None:
        heading("`print`, and `reduce` for as long as the kernel has a store (ms)")
        for name in (SMALL, "attention", "add", "pipelined-matmul", "layer-norm-backward"):
            if name not in self.names:
                continue
            with self.case(name, make(name)) as case:
                reduce = ["-o", str(case.scratch / "reduced"), "--test", "grep -q tt.store"]
                usages = {
                    "print": measure(case.command("print")),
                    "reduce": watch(case.command("reduce", *reduce)),
                }
                times = {command: usage.seconds for command, usage in usages.items()}
                row(name, times, self.add_peaks(name, case, usages))

    def recordings(self, folders: Iterable[Path]) -> None:
        heading("Recorded cases (ms)")
        for folder in folders:
            with self.case(folder.name, folder) as case:
                usages = {"run": case.run()}
                if not (folder / "outputs.safetensors").exists():
                    shutil.copy(case.result, case.folder / "outputs.safetensors")
                usages["diff"] = case.diff("recorded")
                times = {command: usage.seconds for command, usage in usages.items()}
                row(folder.name[-20:], times, self.add_peaks(folder.name, case, usages))
                ratio = times["diff"] / times["run"]
                self.report.add("diff --against recorded / run", folder.name, ratio, most=5)

    def cores(self, count: int) -> None:
        heading(f"`run` on one core and on {count} (ms)")
        large = {"matmul": workloads.matmul(4096), "attention": workloads.attention(8192)}
        for name, workload in large.items():
            with self.case(name, workload) as case:
                one, many = (case.run("-j", str(jobs)).seconds for jobs in (1, count))
                row(name, {"one": one, "all": many})
                self.report.add(f"one core / {count}", name, one / many, least=count * 10 / 16)
