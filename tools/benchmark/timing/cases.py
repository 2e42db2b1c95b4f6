"""Cases in folders, and tilecheck's commands on them."""

from __future__ import annotations

import functools
import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import torch
import triton
from safetensors.torch import load_file, save_file
from triton.backends.compiler import GPUTarget

from .clock import Usage, let_pytorch_rest, measure, seconds
from .workloads import Workload

POINTERS = {
    torch.float32: "*fp32",
    torch.float16: "*fp16",
    torch.bfloat16: "*bf16",
    torch.int32: "*i32",
    torch.int64: "*i64",
}


def write_case(folder: Path, workload: Workload, target: str) -> None:
    """The kernel is specialised as a launch would have it. TTGIR is always Hopper's."""
    target = target if workload.stage == "ttir" else "cuda:90"
    signature, constants, promises = {}, {}, {}
    arguments: list[object] = []
    for parameter, value in zip(workload.kernel.params, workload.arguments, strict=True):
        if parameter.is_constexpr:
            signature[parameter.name], constants[parameter.name] = "constexpr", value
            continue
        is_number = isinstance(value, int)
        signature[parameter.name] = "i32" if is_number else POINTERS[value.dtype]
        arguments.append({"value": value} if is_number else {"buffer": parameter.name, "offset": 0})
        if not is_number or value % 16 == 0:
            promises[parameter.num,] = [["tt.divisibility", 16]]
        if not is_number and target.startswith("hip"):
            promises[parameter.num,].append(["tt.pointer_range", 32])
    source = triton.compiler.ASTSource(workload.kernel, signature, constants, promises)
    compiled = triton.compile(source, target=GPUTarget("cuda", 90, 32))
    kernel = f"kernel.{workload.stage}"
    folder.mkdir()
    (folder / kernel).write_text(compiled.asm[workload.stage])
    fields = {"format": 1, "kernel": kernel, "target": target, "grid": workload.grid}
    (folder / "case.json").write_text(json.dumps({**fields, "args": arguments}))
    save_file(workload.tensors, folder / "inputs.safetensors")


class Case:
    """`scratch` is a folder for what the commands write."""

    def __init__(self, tilecheck: str, folder: Path, scratch: Path) -> None:
        self.tilecheck, self.folder, self.scratch = tilecheck, folder, scratch
        self.result = scratch / "result.safetensors"
        inputs = folder / "inputs.safetensors"
        self.size = inputs.stat().st_size if inputs.exists() else 0

    def command(self, name: str, *flags: str) -> list[str]:
        return [self.tilecheck, name, str(self.folder), *flags]

    def run(self, *flags: str) -> Usage:
        return measure(self.command("run", "-o", str(self.result), *flags))

    def diff(self, against: str) -> Usage:
        triton = [] if against == "recorded" else ["--python", sys.executable]
        return measure(self.command("diff", "--against", against, *triton), runs=3)

    @functools.cached_property
    def compile_seconds(self) -> float:
        """Triton's own time, from the start of its process."""
        return measure(self.command("compile", "--python", sys.executable), runs=1).seconds

    def time_pytorch(self, workload: Workload) -> float:
        """It reads and writes the same files as `run`."""

        def work() -> None:
            tensors = SimpleNamespace(**load_file(self.folder / "inputs.safetensors"))
            result = workload.in_pytorch(tensors, None).contiguous()
            save_file({"out": result}, self.scratch / "pytorch.safetensors")

        taken = seconds(work)
        let_pytorch_rest()
        return taken

    def record(self, workload: Workload) -> None:
        """Holds the result of `run` against PyTorch's, and lets it stand in for a recording."""
        ours = load_file(self.result)["out"]
        theirs = workload.in_pytorch(SimpleNamespace(**workload.tensors), None).float()
        share = max(1e-3, 2 * torch.finfo(ours.dtype).eps)
        torch.testing.assert_close(ours.float(), theirs, rtol=0, atol=share * theirs.abs().max())
        shutil.copy(self.result, self.folder / "outputs.safetensors")
        let_pytorch_rest()
