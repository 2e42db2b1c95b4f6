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
  tt.func public @kernel(%arg0: !tt.ptr<f32>, %arg1: i32, %arg2: i32) {
    %cst = arith.constant dense<1.000000e+00> : tensor<128xf32>
    %0 = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32>
    scf.for %arg3 = %arg2 to %arg1 step %arg2  : i32 {
      %1 = tt.splat %arg0 : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>>
      %2 = tt.addptr %1, %0 : tensor<128x!tt.ptr<f32>>, tensor<128xi32>
      %3 = tt.load %2 : tensor<128x!tt.ptr<f32>>
      %4 = arith.addf %3, %cst : tensor<128xf32>
      tt.store %2, %4 : tensor<128x!tt.ptr<f32>>
    } {tt.num_stages = 3 : i32}
    tt.return
  }
}
"""
CASE = json.loads(r"""
{
 "target": "cuda:80",
 "options": {},
 "first_stage": "ttir",
 "can_launch": true,
 "message": "after the pass tritongpu-pipeline: 128 wrong elements; arg0[0] is 1, but must be 2",
 "grid": [1,1,1],
 "arguments": [["arg0",0], 3, 1],
 "elements": [{"actual":"1","buffer":"arg0","byte":0,"dtype":"float32","index":0,"legal":["2","2"],"nan_is_legal":false,"store":"kernel.ttir:10:7","type":"f32"}],
 "buffers": {"arg0":"0000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000"},
 "ir_before": "#blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>\nmodule attributes {\"ttg.num-ctas\" = 1 : i32, \"ttg.num-warps\" = 4 : i32, ttg.target = \"cuda:80\", \"ttg.threads-per-warp\" = 32 : i32, \"ttng.two-ctas\" = false} {\n  tt.func public @kernel(%arg0: !tt.ptr<f32>, %arg1: i32, %arg2: i32) {\n    %cst = arith.constant dense<1.000000e+00> : tensor<128xf32, #blocked>\n    %0 = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32, #blocked>\n    %1 = tt.splat %arg0 : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>, #blocked>\n    %2 = tt.addptr %1, %0 : tensor<128x!tt.ptr<f32>, #blocked>, tensor<128xi32, #blocked>\n    scf.for %arg3 = %arg2 to %arg1 step %arg2  : i32 {\n      %3 = tt.load %2 {loop.cluster = 2 : i32, loop.stage = 0 : i32} : tensor<128x!tt.ptr<f32>, #blocked>\n      %4 = arith.addf %3, %cst {loop.cluster = 0 : i32, loop.stage = 2 : i32} : tensor<128xf32, #blocked>\n      tt.store %2, %4 {loop.cluster = 0 : i32, loop.stage = 2 : i32} : tensor<128x!tt.ptr<f32>, #blocked>\n    } {tt.num_stages = 3 : i32, tt.scheduled_max_stage = 2 : i32}\n    tt.return\n  }\n}\n",
 "ir_after": "#blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>\n#shared = #ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>\n#smem = #ttg.shared_memory\nmodule attributes {\"ttg.num-ctas\" = 1 : i32, \"ttg.num-warps\" = 4 : i32, ttg.target = \"cuda:80\", \"ttg.threads-per-warp\" = 32 : i32, \"ttng.two-ctas\" = false} {\n  tt.func public @kernel(%arg0: !tt.ptr<f32>, %arg1: i32, %arg2: i32) {\n    %c2_i32 = arith.constant 2 : i32\n    %c1_i32 = arith.constant 1 : i32\n    %c0_i32 = arith.constant 0 : i32\n    %c-1_i32 = arith.constant -1 : i32\n    %cst = arith.constant dense<1.000000e+00> : tensor<128xf32, #blocked>\n    %0 = tt.make_range {end = 128 : i32, start = 0 : i32} : tensor<128xi32, #blocked>\n    %1 = tt.splat %arg0 : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>, #blocked>\n    %2 = tt.addptr %1, %0 : tensor<128x!tt.ptr<f32>, #blocked>, tensor<128xi32, #blocked>\n    %3 = ttg.local_alloc : () -> !ttg.memdesc<2x128xf32, #shared, #smem, mutable>\n    %4 = arith.cmpi slt, %arg2, %arg1 : i32\n    %5 = ttg.memdesc_index %3[%c0_i32] : !ttg.memdesc<2x128xf32, #shared, #smem, mutable> -> !ttg.memdesc<128xf32, #shared, #smem, mutable>\n    %6 = tt.splat %4 : i1 -> tensor<128xi1, #blocked>\n    %7 = ttg.async_copy_global_to_local %2, %5 mask %6 : tensor<128x!tt.ptr<f32>, #blocked> -> <128xf32, #shared, #smem, mutable>\n    %8 = ttg.async_commit_group tokens %7\n    %9 = arith.addi %arg2, %arg2 : i32\n    %10 = arith.cmpi slt, %9, %arg1 : i32\n    %11 = ttg.memdesc_index %3[%c1_i32] : !ttg.memdesc<2x128xf32, #shared, #smem, mutable> -> !ttg.memdesc<128xf32, #shared, #smem, mutable>\n    %12 = tt.splat %10 : i1 -> tensor<128xi1, #blocked>\n    %13 = ttg.async_copy_global_to_local %2, %11 mask %12 : tensor<128x!tt.ptr<f32>, #blocked> -> <128xf32, #shared, #smem, mutable>\n    %14 = ttg.async_commit_group tokens %13\n    %15:6 = scf.for %arg3 = %arg2 to %arg1 step %arg2 iter_args(%arg4 = %c1_i32, %arg5 = %c-1_i32, %arg6 = %c2_i32, %arg7 = %c2_i32, %arg8 = %8, %arg9 = %14) -> (i32, i32, i32, i32, !ttg.async.token, !ttg.async.token)  : i32 {\n      %17 = arith.muli %arg2, %c2_i32 : i32\n      %18 = arith.subi %arg1, %17 : i32\n      %19 = arith.cmpi slt, %arg3, %18 : i32\n      %20 = arith.addi %arg5, %c1_i32 : i32\n      %21 = arith.cmpi sge, %20, %arg6 : i32\n      %22 = arith.select %21, %c0_i32, %20 : i32\n      %23 = ttg.async_wait %arg8 {num = 1 : i32}\n      %24 = ttg.memdesc_index %3[%22] : !ttg.memdesc<2x128xf32, #shared, #smem, mutable> -> !ttg.memdesc<128xf32, #shared, #smem, mutable>\n      %25 = ttg.local_load %24 token %23 : !ttg.memdesc<128xf32, #shared, #smem, mutable> -> tensor<128xf32, #blocked>\n      %26 = arith.addf %25, %cst : tensor<128xf32, #blocked>\n      tt.store %2, %26 : tensor<128x!tt.ptr<f32>, #blocked>\n      %27 = arith.addi %arg4, %c1_i32 : i32\n      %28 = arith.cmpi sge, %27, %c2_i32 : i32\n      %29 = arith.select %28, %c0_i32, %27 : i32\n      %30 = ttg.memdesc_index %3[%29] : !ttg.memdesc<2x128xf32, #shared, #smem, mutable> -> !ttg.memdesc<128xf32, #shared, #smem, mutable>\n      %31 = tt.splat %19 : i1 -> tensor<128xi1, #blocked>\n      %32 = ttg.async_copy_global_to_local %2, %30 mask %31 : tensor<128x!tt.ptr<f32>, #blocked> -> <128xf32, #shared, #smem, mutable>\n      %33 = ttg.async_commit_group tokens %32\n      scf.yield %29, %22, %arg7, %c2_i32, %arg9, %33 : i32, i32, i32, i32, !ttg.async.token, !ttg.async.token\n    } {tt.num_stages = 3 : i32}\n    %16 = ttg.async_wait {num = 0 : i32}\n    ttg.local_dealloc %3 : !ttg.memdesc<2x128xf32, #shared, #smem, mutable>\n    tt.return\n  }\n}\n",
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
