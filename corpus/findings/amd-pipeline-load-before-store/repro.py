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
  tt.func public @kernel(%arg0: i32, %arg1: !tt.ptr<f32>, %arg2: !tt.ptr<f32>, %arg3: i32) {
    %0 = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32>
    %1 = tt.splat %arg1 : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
    %2 = tt.addptr %1, %0 : tensor<256x!tt.ptr<f32>>, tensor<256xi32>
    scf.for %arg4 = %arg3 to %arg0 step %arg3  : i32 {
      %3 = tt.load %2 : tensor<256x!tt.ptr<f32>>
      %4 = tt.addptr %arg2, %arg4 : !tt.ptr<f32>, i32
      %5 = tt.splat %4 : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>>
      tt.store %5, %3 : tensor<256x!tt.ptr<f32>>
      %cst = arith.constant dense<1.000000e+00> : tensor<256xf32>
      tt.store %2, %cst : tensor<256x!tt.ptr<f32>>
    } {tt.num_stages = 3 : i32}
    tt.return
  }
}
"""
CASE = json.loads(r"""
{
 "target": "hip:gfx942",
 "options": {},
 "first_stage": "ttir",
 "can_launch": true,
 "message": "after the pass tritonamdgpu-pipeline: 1 wrong element; arg2[2] is 0, but must be 1",
 "grid": [1,1,1],
 "arguments": [3, ["arg1",0], ["arg2",0], 1],
 "elements": [{"actual":"0","buffer":"arg2","byte":8,"dtype":"float32","index":2,"legal":["1","1"],"nan_is_legal":false,"store":"kernel.ttir:10:7","type":"f32"}],
 "buffers": {"arg1":"00000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000","arg2":"00000000000000000000000000000000"},
 "ir_before": "#blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>\nmodule attributes {\"ttg.num-ctas\" = 1 : i32, \"ttg.num-warps\" = 4 : i32, ttg.target = \"hip:gfx942\", \"ttg.threads-per-warp\" = 64 : i32} {\n  tt.func public @kernel(%arg0: i32, %arg1: !tt.ptr<f32>, %arg2: !tt.ptr<f32>, %arg3: i32) {\n    %cst = arith.constant dense<1.000000e+00> : tensor<256xf32, #blocked>\n    %0 = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32, #blocked>\n    %1 = tt.splat %arg1 : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>, #blocked>\n    %2 = tt.addptr %1, %0 : tensor<256x!tt.ptr<f32>, #blocked>, tensor<256xi32, #blocked>\n    scf.for %arg4 = %arg3 to %arg0 step %arg3  : i32 {\n      %3 = tt.load %2 {loop.cluster = 0 : i32, loop.stage = 0 : i32} : tensor<256x!tt.ptr<f32>, #blocked>\n      %4 = tt.addptr %arg2, %arg4 : !tt.ptr<f32>, i32\n      %5 = tt.splat %4 : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>, #blocked>\n      tt.store %5, %3 {loop.cluster = 1 : i32, loop.stage = 2 : i32} : tensor<256x!tt.ptr<f32>, #blocked>\n      tt.store %2, %cst : tensor<256x!tt.ptr<f32>, #blocked>\n    } {tt.num_stages = 3 : i32, tt.scheduled_max_stage = 2 : i32}\n    tt.return\n  }\n}\n",
 "ir_after": "#blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [64], warpsPerCTA = [4], order = [0]}>\nmodule attributes {\"ttg.num-ctas\" = 1 : i32, \"ttg.num-warps\" = 4 : i32, ttg.target = \"hip:gfx942\", \"ttg.threads-per-warp\" = 64 : i32} {\n  tt.func public @kernel(%arg0: i32, %arg1: !tt.ptr<f32>, %arg2: !tt.ptr<f32>, %arg3: i32) {\n    %c2_i32 = arith.constant 2 : i32\n    %c1_i32 = arith.constant 1 : i32\n    %c0_i32 = arith.constant 0 : i32\n    %c-1_i32 = arith.constant -1 : i32\n    %cst = arith.constant dense<1.000000e+00> : tensor<256xf32, #blocked>\n    %0 = tt.make_range {end = 256 : i32, start = 0 : i32} : tensor<256xi32, #blocked>\n    %1 = tt.splat %arg1 : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>, #blocked>\n    %2 = tt.addptr %1, %0 : tensor<256x!tt.ptr<f32>, #blocked>, tensor<256xi32, #blocked>\n    %3 = arith.cmpi slt, %arg3, %arg0 : i32\n    %4 = tt.splat %3 : i1 -> tensor<256xi1, #blocked>\n    %5 = tt.load %2, %4 {amd.pipeliner_part = \"prologue\"} : tensor<256x!tt.ptr<f32>, #blocked>\n    %6 = arith.addi %arg3, %arg3 : i32\n    %7 = arith.cmpi slt, %6, %arg0 : i32\n    %8 = tt.splat %7 : i1 -> tensor<256xi1, #blocked>\n    %9 = tt.load %2, %8 {amd.pipeliner_part = \"prologue\"} : tensor<256x!tt.ptr<f32>, #blocked>\n    %10 = arith.muli %arg3, %c2_i32 : i32\n    %11 = arith.subi %arg0, %10 : i32\n    %12:3 = scf.for %arg4 = %arg3 to %11 step %arg3 iter_args(%arg5 = %c-1_i32, %arg6 = %5, %arg7 = %9) -> (i32, tensor<256xf32, #blocked>, tensor<256xf32, #blocked>)  : i32 {\n      %41 = arith.addi %arg5, %c1_i32 : i32\n      %42 = arith.cmpi slt, %41, %c2_i32 : i32\n      %43 = arith.select %42, %41, %c0_i32 : i32\n      %44 = tt.load %2 : tensor<256x!tt.ptr<f32>, #blocked>\n      %45 = tt.addptr %arg2, %arg4 : !tt.ptr<f32>, i32\n      %46 = tt.splat %45 : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>, #blocked>\n      tt.store %46, %arg6 : tensor<256x!tt.ptr<f32>, #blocked>\n      tt.store %2, %cst : tensor<256x!tt.ptr<f32>, #blocked>\n      scf.yield %43, %arg7, %44 : i32, tensor<256xf32, #blocked>, tensor<256xf32, #blocked>\n    } {tt.num_stages = 3 : i32}\n    %13 = arith.cmpi slt, %arg3, %c0_i32 : i32\n    %14 = arith.select %13, %c1_i32, %c-1_i32 : i32\n    %15 = arith.addi %arg0, %14 : i32\n    %16 = arith.divsi %15, %arg3 : i32\n    %17 = arith.subi %16, %c2_i32 : i32\n    %18 = arith.maxsi %17, %c0_i32 : i32\n    %19 = arith.muli %arg3, %18 : i32\n    %20 = arith.addi %arg3, %19 : i32\n    %21 = arith.addi %18, %c1_i32 : i32\n    %22 = arith.cmpi sge, %16, %c1_i32 : i32\n    %23 = arith.muli %arg3, %21 : i32\n    %24 = arith.addi %arg3, %23 : i32\n    %25 = arith.cmpi sge, %16, %c2_i32 : i32\n    %26 = arith.addi %12#0, %c1_i32 : i32\n    %27 = arith.cmpi slt, %26, %c2_i32 : i32\n    %28 = arith.select %27, %26, %c0_i32 : i32\n    %29 = tt.addptr %arg2, %20 : !tt.ptr<f32>, i32\n    %30 = tt.splat %29 : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>, #blocked>\n    %31 = tt.splat %22 : i1 -> tensor<256xi1, #blocked>\n    tt.store %30, %12#1, %31 : tensor<256x!tt.ptr<f32>, #blocked>\n    %32 = tt.splat %22 : i1 -> tensor<256xi1, #blocked>\n    tt.store %2, %cst, %32 : tensor<256x!tt.ptr<f32>, #blocked>\n    %33 = arith.select %22, %28, %12#0 : i32\n    %34 = arith.addi %33, %c1_i32 : i32\n    %35 = arith.cmpi slt, %34, %c2_i32 : i32\n    %36 = arith.select %35, %34, %c0_i32 : i32\n    %37 = tt.addptr %arg2, %24 : !tt.ptr<f32>, i32\n    %38 = tt.splat %37 : !tt.ptr<f32> -> tensor<256x!tt.ptr<f32>, #blocked>\n    %39 = tt.splat %25 : i1 -> tensor<256xi1, #blocked>\n    tt.store %38, %12#2, %39 : tensor<256x!tt.ptr<f32>, #blocked>\n    %40 = tt.splat %25 : i1 -> tensor<256xi1, #blocked>\n    tt.store %2, %cst, %40 : tensor<256x!tt.ptr<f32>, #blocked>\n    tt.return\n  }\n}\n",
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
