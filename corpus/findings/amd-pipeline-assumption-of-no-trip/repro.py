"""Shows a bug in Triton. It exits with 0 only if the bug is gone."""

import inspect
import json
import tempfile
from pathlib import Path
from typing import Any

import triton
from triton._C.libtriton import ir, passes
from triton.backends import compiler as backends
from triton.compiler.compiler import make_backend

KERNEL = r"""
module {
  tt.func public @kernel(%arg0: !tt.ptr<f32>, %arg1: !tt.ptr<i32>, %arg2: i32, %arg3: i32) {
    %false = arith.constant false
    %0 = scf.for %arg4 = %arg2 to %arg3 step %arg2 iter_args(%arg5 = %arg3) -> (i32)  : i32 {
      llvm.intr.assume %false : i1
      %1 = tt.load %arg0 : !tt.ptr<f32>
      %2 = arith.fptoui %1 : f32 to i32
      scf.yield %2 : i32
    } {tt.num_stages = 4 : i32}
    tt.store %arg1, %0 : !tt.ptr<i32>
    tt.return
  }
}
"""
CASE = json.loads(r"""
{
 "target": "hip:gfx942",
 "options": {},
 "first_stage": "ttir",
 "can_launch": false,
 "message": "after the pass tritonamdgpu-pipeline: the kernel becomes undefined: <after tritonamdgpu-pipeline>:39:5: llvm.intr.assume stops the kernel: an assumption is false, in program (0, 0, 0)",
 "grid": [1,1,1],
 "arguments": [["arg0",0], ["arg1",0], 1, 0],
 "elements": [],
 "buffers": {"arg0":"00000000","arg1":"00000000"},
 "ir_before": "module attributes {\"ttg.num-ctas\" = 1 : i32, \"ttg.num-warps\" = 4 : i32, ttg.target = \"hip:gfx942\", \"ttg.threads-per-warp\" = 64 : i32} {\n  tt.func public @kernel(%arg0: !tt.ptr<f32>, %arg1: !tt.ptr<i32>, %arg2: i32, %arg3: i32) {\n    %false = arith.constant false\n    %0 = scf.for %arg4 = %arg2 to %arg3 step %arg2 iter_args(%arg5 = %arg3) -> (i32)  : i32 {\n      llvm.intr.assume %false : i1\n      %1 = tt.load %arg0 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : !tt.ptr<f32>\n      %2 = arith.fptoui %1 {loop.cluster = 1 : i32, loop.stage = 3 : i32} : f32 to i32\n      scf.yield %2 : i32\n    } {tt.num_stages = 4 : i32, tt.scheduled_max_stage = 3 : i32}\n    tt.store %arg1, %0 : !tt.ptr<i32>\n    tt.return\n  }\n}\n",
 "ir_after": "module attributes {\"ttg.num-ctas\" = 1 : i32, \"ttg.num-warps\" = 4 : i32, ttg.target = \"hip:gfx942\", \"ttg.threads-per-warp\" = 64 : i32} {\n  tt.func public @kernel(%arg0: !tt.ptr<f32>, %arg1: !tt.ptr<i32>, %arg2: i32, %arg3: i32) {\n    %c2_i32 = arith.constant 2 : i32\n    %false = arith.constant false\n    %c-1_i32 = arith.constant -1 : i32\n    %c0_i32 = arith.constant 0 : i32\n    %c1_i32 = arith.constant 1 : i32\n    %c3_i32 = arith.constant 3 : i32\n    %0 = arith.cmpi slt, %arg2, %arg3 : i32\n    %1 = tt.load %arg0, %0 {amd.pipeliner_part = \"prologue\"} : !tt.ptr<f32>\n    %2 = arith.addi %arg2, %arg2 : i32\n    %3 = arith.cmpi slt, %2, %arg3 : i32\n    %4 = tt.load %arg0, %3 {amd.pipeliner_part = \"prologue\"} : !tt.ptr<f32>\n    %5 = arith.muli %arg2, %c2_i32 : i32\n    %6 = arith.addi %arg2, %5 : i32\n    %7 = arith.cmpi slt, %6, %arg3 : i32\n    %8 = tt.load %arg0, %7 {amd.pipeliner_part = \"prologue\"} : !tt.ptr<f32>\n    %9 = arith.muli %arg2, %c3_i32 : i32\n    %10 = arith.subi %arg3, %9 : i32\n    %11:5 = scf.for %arg4 = %arg2 to %10 step %arg2 iter_args(%arg5 = %arg3, %arg6 = %c-1_i32, %arg7 = %1, %arg8 = %4, %arg9 = %8) -> (i32, i32, f32, f32, f32)  : i32 {\n      %36 = arith.addi %arg6, %c1_i32 : i32\n      %37 = arith.cmpi slt, %36, %c3_i32 : i32\n      %38 = arith.select %37, %36, %c0_i32 : i32\n      llvm.intr.assume %false : i1\n      %39 = tt.load %arg0 : !tt.ptr<f32>\n      %40 = arith.fptoui %arg7 : f32 to i32\n      scf.yield %40, %38, %arg8, %arg9, %39 : i32, i32, f32, f32, f32\n    } {tt.num_stages = 4 : i32}\n    %12 = arith.cmpi slt, %arg2, %c0_i32 : i32\n    %13 = arith.select %12, %c1_i32, %c-1_i32 : i32\n    %14 = arith.addi %arg3, %13 : i32\n    %15 = arith.divsi %14, %arg2 : i32\n    %16 = arith.cmpi sge, %15, %c1_i32 : i32\n    %17 = arith.cmpi sge, %15, %c2_i32 : i32\n    %18 = arith.cmpi sge, %15, %c3_i32 : i32\n    %19 = arith.addi %11#1, %c1_i32 : i32\n    %20 = arith.cmpi slt, %19, %c3_i32 : i32\n    %21 = arith.select %20, %19, %c0_i32 : i32\n    llvm.intr.assume %false : i1\n    %22 = arith.fptoui %11#2 : f32 to i32\n    %23 = arith.select %16, %22, %11#0 : i32\n    %24 = arith.select %16, %21, %11#1 : i32\n    %25 = arith.addi %24, %c1_i32 : i32\n    %26 = arith.cmpi slt, %25, %c3_i32 : i32\n    %27 = arith.select %26, %25, %c0_i32 : i32\n    llvm.intr.assume %false : i1\n    %28 = arith.fptoui %11#3 : f32 to i32\n    %29 = arith.select %17, %28, %23 : i32\n    %30 = arith.select %17, %27, %24 : i32\n    %31 = arith.addi %30, %c1_i32 : i32\n    %32 = arith.cmpi slt, %31, %c3_i32 : i32\n    %33 = arith.select %32, %31, %c0_i32 : i32\n    llvm.intr.assume %false : i1\n    %34 = arith.fptoui %11#4 : f32 to i32\n    %35 = arith.select %18, %34, %29 : i32\n    tt.store %arg1, %35 : !tt.ptr<i32>\n    tt.return\n  }\n}\n",
 "ptx": ""
}
""")

VENDOR, ARCH = CASE["target"].split(":")
LANES = 64 if ARCH.startswith("gfx9") else 32
TARGET = backends.GPUTarget(VENDOR, int(ARCH) if VENDOR == "cuda" else ARCH, LANES)
FOLDER = tempfile.TemporaryDirectory()


def run_stages(last: str | None = None) -> str:
    """Compiles the kernel up to and with a stage. `triton.compile` would skip the first."""
    print(f"Triton {triton.__version__}, for {CASE['target']}", flush=True)
    backend = make_backend(TARGET)
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    path = Path(FOLDER.name, "kernel.mlir")
    path.write_text(KERNEL)
    try:
        module = ir.parse_mlir_module(str(path), context)
    except RuntimeError:
        print("This Triton cannot read the kernel. `tilecheck replay` rewrites it for any release.")
        raise SystemExit(2) from None
    module.context = context
    if warps := module.get_int_attr("ttg.num-warps"):
        CASE["options"].update(num_warps=warps, num_ctas=module.get_int_attr("ttg.num-ctas") or 1)
        passes.ttir.add_convert_to_ttgpuir = lambda *_: None
    options = backend.parse_options(dict(CASE["options"]))

    stages: dict[str, Any] = {}
    has_language = "language" in inspect.signature(backend.add_stages).parameters
    backend.add_stages(stages, options, *([backends.Language.TRITON] if has_language else []))
    names = list(stages)
    metadata = dict(options.__dict__, target=TARGET)
    for name in names[names.index(CASE["first_stage"]) : names.index(last or names[-1]) + 1]:
        module = stages[name](module, metadata)
    return str(module)


import difflib
import importlib.util
import os
import re
import sys

LOCATION = re.compile(r"^#loc.*\n| loc\((?:[^()]|\([^()]*\))*\)", re.MULTILINE)


def has_gpu() -> bool:
    if not importlib.util.find_spec("torch"):
        return False
    import torch

    if not torch.cuda.is_available():
        return False
    return bool(triton.runtime.driver.active.get_current_target() == TARGET)


def is_wrong_on_gpu() -> bool:
    import torch

    path = Path(FOLDER.name, "kernel.ttgir")
    path.write_text(run_stages("ttgir"))
    kernel = triton.compile(str(path), target=TARGET, options=dict(CASE["options"]))
    buffers = {
        name: torch.tensor(list(bytes.fromhex(digits)), dtype=torch.uint8).cuda()
        for name, digits in CASE["buffers"].items()
    }
    arguments = [buffers[a[0]][a[1] :] if isinstance(a, list) else a for a in CASE["arguments"]]
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.uint8, device="cuda"))
    kernel[tuple(CASE["grid"])](*arguments)
    torch.cuda.synchronize()

    is_wrong = False
    for element in CASE["elements"]:
        dtype = getattr(torch, element["dtype"])
        value = buffers[element["buffer"]][element["byte"] :][: dtype.itemsize].cpu().view(dtype)
        actual = value.double().item() if dtype.is_floating_point else value.item()
        # The ends are spelt with the digits that f32 needs.
        exact = torch.float64 if dtype == torch.float64 else torch.float32
        ends = [
            torch.tensor(float(end), dtype=exact).item() if dtype.is_floating_point else int(end)
            for end in element["legal"]
        ]
        is_nan = str(actual) == "nan"
        is_legal = element["nan_is_legal"] if is_nan else ends and ends[0] <= actual <= ends[1]
        print(f"{element['buffer']}[{element['index']}] is {actual}; legal: {ends or 'nan'}")
        is_wrong |= not is_legal
    return is_wrong


def makes_wrong_ir() -> bool:
    """Whether the guilty pass still makes the IR that was found wrong. A GPU can hide that."""
    log = Path(FOLDER.name, "dump.log")
    os.environ.update(MLIR_ENABLE_DUMP="1", MLIR_DUMP_PATH=str(log))
    # Some passes print dumps of their own.
    with Path(os.devnull).open("w") as nowhere:
        errors = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            run_stages("llir")
        finally:
            os.dup2(errors, 2)
    if CASE["ir_after"].strip() not in LOCATION.sub("", log.read_text()):
        return False
    before, after = CASE["ir_before"].splitlines(), CASE["ir_after"].splitlines()
    print(*difflib.unified_diff(before, after, "before", "after", lineterm=""), sep="\n")
    print(CASE["message"])
    return True


def instructions_of(ptx: str) -> list[str]:
    """Without comments and line information, which name the files that it was compiled from."""
    code = re.sub(
        r"//.*|^\s*\.(loc|file)\s.*", "", ptx.partition(".section")[0], flags=re.MULTILINE
    )
    return code.split()


def makes_wrong_ptx() -> bool:
    """Whether Triton still makes the PTX that was emulated."""
    if instructions_of(run_stages("ptx")) != instructions_of(CASE["ptx"]):
        return False
    print(CASE["message"])
    return True


launches = CASE["can_launch"] and has_gpu()
if launches and is_wrong_on_gpu():
    sys.exit("The bug shows on this GPU.")
if CASE["ir_after"] and makes_wrong_ir():
    sys.exit("The bug shows in the IR.")
if CASE["ptx"] and makes_wrong_ptx():
    sys.exit("The bug shows in the PTX: it is the one that tilecheck's emulator found wrong.")
if launches:
    sys.exit(0)
if CASE["ptx"]:
    print("The PTX has changed, so only `tilecheck diff . --against emulator` can tell.")
else:
    print("The IR does not show the bug, so only a launch can tell. That needs PyTorch and a GPU.")
print("Where it was found:", CASE["message"])
sys.exit(2)
