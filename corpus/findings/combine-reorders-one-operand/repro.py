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
  tt.func public @kernel(%arg0: !tt.ptr<f32>, %arg1: !tt.ptr<i32>) {
    %0 = tt.make_range {end = 4 : i32, start = 0 : i32} : tensor<4xi32>
    %1 = tt.make_range {end = 2 : i32, start = 0 : i32} : tensor<2xi32>
    %2 = tt.expand_dims %1 {axis = 1 : i32} : tensor<2xi32> -> tensor<2x1xi32>
    %3 = tt.broadcast %2 : tensor<2x1xi32> -> tensor<2x2xi32>
    %cst = arith.constant dense<1> : tensor<2x2xi32>
    %4 = arith.addi %3, %cst : tensor<2x2xi32>
    %5 = tt.splat %arg0 : !tt.ptr<f32> -> tensor<2x2x!tt.ptr<f32>>
    %6 = tt.addptr %5, %4 : tensor<2x2x!tt.ptr<f32>>, tensor<2x2xi32>
    %7 = tt.load %6 : tensor<2x2x!tt.ptr<f32>>
    %8 = tt.reshape %7 : tensor<2x2xf32> -> tensor<4xf32>
    %9:2 = "tt.reduce"(%8, %0) <{axis = 0 : i32}> ({
    ^bb0(%arg2: f32, %arg3: i32, %arg4: f32, %arg5: i32):
      %10 = arith.cmpf oeq, %arg2, %arg4 : f32
      %11 = arith.cmpi slt, %arg3, %arg5 : i32
      %12 = arith.andi %10, %11 : i1
      %13 = arith.cmpf olt, %arg2, %arg4 : f32
      %14 = arith.ori %13, %12 : i1
      %15 = arith.select %14, %arg2, %arg4 : f32
      %16 = arith.select %14, %arg3, %arg5 : i32
      tt.reduce.return %15, %16 : f32, i32
    }) : (tensor<4xf32>, tensor<4xi32>) -> (f32, i32)
    tt.store %arg1, %9#1 : !tt.ptr<i32>
    tt.return
  }
}
"""
CASE = json.loads(r"""
{
 "target": "cuda:90",
 "options": {},
 "first_stage": "ttir",
 "can_launch": true,
 "message": "1 wrong element; arg1[0] is 1, but must be 2",
 "grid": [1,1,1],
 "arguments": [["arg0",0], ["arg1",0]],
 "elements": [{"actual":"1","buffer":"arg1","byte":0,"dtype":"int32","index":0,"legal":["2","2"],"nan_is_legal":false,"store":"kernel.ttir:24:5","type":"i32"}],
 "buffers": {"arg0":"00000000000000000000c0bf00000000","arg1":"00000000"},
 "ir_before": "#loc2 = loc(\"kernel.ttir\":2:26)\n#loc3 = loc(\"kernel.ttir\":2:47)\n#loc15 = loc(\"kernel.ttir\":14:10)\n#loc16 = loc(\"kernel.ttir\":14:22)\n#loc17 = loc(\"kernel.ttir\":14:34)\n#loc18 = loc(\"kernel.ttir\":14:46)\nmodule {\n  tt.func public @kernel(%arg0: !tt.ptr<f32> loc(\"kernel.ttir\":2:26), %arg1: !tt.ptr<i32> loc(\"kernel.ttir\":2:47)) {\n    %cst = arith.constant dense<1> : tensor<2x2xi32> loc(#loc4)\n    %0 = tt.make_range {end = 4 : i32, start = 0 : i32} : tensor<4xi32> loc(#loc5)\n    %1 = tt.make_range {end = 2 : i32, start = 0 : i32} : tensor<2xi32> loc(#loc6)\n    %2 = tt.expand_dims %1 {axis = 1 : i32} : tensor<2xi32> -> tensor<2x1xi32> loc(#loc7)\n    %3 = tt.broadcast %2 : tensor<2x1xi32> -> tensor<2x2xi32> loc(#loc8)\n    %4 = arith.addi %3, %cst : tensor<2x2xi32> loc(#loc9)\n    %5 = tt.splat %arg0 : !tt.ptr<f32> -> tensor<2x2x!tt.ptr<f32>> loc(#loc10)\n    %6 = tt.addptr %5, %4 : tensor<2x2x!tt.ptr<f32>>, tensor<2x2xi32> loc(#loc11)\n    %7 = tt.load %6 : tensor<2x2x!tt.ptr<f32>> loc(#loc12)\n    %8 = tt.reshape %7 : tensor<2x2xf32> -> tensor<4xf32> loc(#loc13)\n    %9:2 = \"tt.reduce\"(%8, %0) <{axis = 0 : i32}> ({\n    ^bb0(%arg2: f32 loc(\"kernel.ttir\":14:10), %arg3: i32 loc(\"kernel.ttir\":14:22), %arg4: f32 loc(\"kernel.ttir\":14:34), %arg5: i32 loc(\"kernel.ttir\":14:46)):\n      %10 = arith.cmpf oeq, %arg2, %arg4 : f32 loc(#loc19)\n      %11 = arith.cmpi slt, %arg3, %arg5 : i32 loc(#loc20)\n      %12 = arith.andi %10, %11 : i1 loc(#loc21)\n      %13 = arith.cmpf olt, %arg2, %arg4 : f32 loc(#loc22)\n      %14 = arith.ori %13, %12 : i1 loc(#loc23)\n      %15 = arith.select %14, %arg2, %arg4 : f32 loc(#loc24)\n      %16 = arith.select %14, %arg3, %arg5 : i32 loc(#loc25)\n      tt.reduce.return %15, %16 : f32, i32 loc(#loc26)\n    }) : (tensor<4xf32>, tensor<4xi32>) -> (f32, i32) loc(#loc14)\n    tt.store %arg1, %9#1 : !tt.ptr<i32> loc(#loc27)\n    tt.return loc(#loc28)\n  } loc(#loc1)\n} loc(#loc)\n#loc = loc(\"kernel.ttir\":1:1)\n#loc1 = loc(\"kernel.ttir\":2:3)\n#loc4 = loc(\"kernel.ttir\":7:12)\n#loc5 = loc(\"kernel.ttir\":3:10)\n#loc6 = loc(\"kernel.ttir\":4:10)\n#loc7 = loc(\"kernel.ttir\":5:10)\n#loc8 = loc(\"kernel.ttir\":6:10)\n#loc9 = loc(\"kernel.ttir\":8:10)\n#loc10 = loc(\"kernel.ttir\":9:10)\n#loc11 = loc(\"kernel.ttir\":10:10)\n#loc12 = loc(\"kernel.ttir\":11:10)\n#loc13 = loc(\"kernel.ttir\":12:10)\n#loc14 = loc(\"kernel.ttir\":13:12)\n#loc19 = loc(\"kernel.ttir\":15:13)\n#loc20 = loc(\"kernel.ttir\":16:13)\n#loc21 = loc(\"kernel.ttir\":17:13)\n#loc22 = loc(\"kernel.ttir\":18:13)\n#loc23 = loc(\"kernel.ttir\":19:13)\n#loc24 = loc(\"kernel.ttir\":20:13)\n#loc25 = loc(\"kernel.ttir\":21:13)\n#loc26 = loc(\"kernel.ttir\":22:7)\n#loc27 = loc(\"kernel.ttir\":24:5)\n#loc28 = loc(\"kernel.ttir\":25:5)\n",
 "ir_after": "#loc2 = loc(\"kernel.ttir\":2:26)\n#loc3 = loc(\"kernel.ttir\":2:47)\n#loc15 = loc(\"kernel.ttir\":14:10)\n#loc16 = loc(\"kernel.ttir\":14:22)\n#loc17 = loc(\"kernel.ttir\":14:34)\n#loc18 = loc(\"kernel.ttir\":14:46)\nmodule {\n  tt.func public @kernel(%arg0: !tt.ptr<f32> loc(\"kernel.ttir\":2:26), %arg1: !tt.ptr<i32> loc(\"kernel.ttir\":2:47)) {\n    %cst = arith.constant dense<1> : tensor<2x2xi32> loc(#loc4)\n    %0 = tt.make_range {end = 4 : i32, start = 0 : i32} : tensor<4xi32> loc(#loc5)\n    %1 = tt.make_range {end = 2 : i32, start = 0 : i32} : tensor<2xi32> loc(#loc6)\n    %2 = tt.expand_dims %1 {axis = 1 : i32} : tensor<2xi32> -> tensor<2x1xi32> loc(#loc7)\n    %3 = tt.broadcast %2 : tensor<2x1xi32> -> tensor<2x2xi32> loc(#loc8)\n    %4 = arith.addi %3, %cst : tensor<2x2xi32> loc(#loc9)\n    %5 = tt.splat %arg0 : !tt.ptr<f32> -> tensor<2x2x!tt.ptr<f32>> loc(#loc10)\n    %6 = tt.addptr %5, %4 : tensor<2x2x!tt.ptr<f32>>, tensor<2x2xi32> loc(#loc11)\n    %7 = tt.load %6 : tensor<2x2x!tt.ptr<f32>> loc(#loc12)\n    %8 = tt.reshape %7 allow_reorder : tensor<2x2xf32> -> tensor<4xf32> loc(#loc13)\n    %9:2 = \"tt.reduce\"(%8, %0) <{axis = 0 : i32}> ({\n    ^bb0(%arg2: f32 loc(\"kernel.ttir\":14:10), %arg3: i32 loc(\"kernel.ttir\":14:22), %arg4: f32 loc(\"kernel.ttir\":14:34), %arg5: i32 loc(\"kernel.ttir\":14:46)):\n      %10 = arith.cmpf oeq, %arg2, %arg4 : f32 loc(#loc19)\n      %11 = arith.cmpi slt, %arg3, %arg5 : i32 loc(#loc20)\n      %12 = arith.andi %10, %11 : i1 loc(#loc21)\n      %13 = arith.cmpf olt, %arg2, %arg4 : f32 loc(#loc22)\n      %14 = arith.ori %13, %12 : i1 loc(#loc23)\n      %15 = arith.select %14, %arg2, %arg4 : f32 loc(#loc24)\n      %16 = arith.select %14, %arg3, %arg5 : i32 loc(#loc25)\n      tt.reduce.return %15, %16 : f32, i32 loc(#loc26)\n    }) : (tensor<4xf32>, tensor<4xi32>) -> (f32, i32) loc(#loc14)\n    tt.store %arg1, %9#1 : !tt.ptr<i32> loc(#loc27)\n    tt.return loc(#loc28)\n  } loc(#loc1)\n} loc(#loc)\n#loc = loc(\"kernel.ttir\":1:1)\n#loc1 = loc(\"kernel.ttir\":2:3)\n#loc4 = loc(\"kernel.ttir\":7:12)\n#loc5 = loc(\"kernel.ttir\":3:10)\n#loc6 = loc(\"kernel.ttir\":4:10)\n#loc7 = loc(\"kernel.ttir\":5:10)\n#loc8 = loc(\"kernel.ttir\":6:10)\n#loc9 = loc(\"kernel.ttir\":8:10)\n#loc10 = loc(\"kernel.ttir\":9:10)\n#loc11 = loc(\"kernel.ttir\":10:10)\n#loc12 = loc(\"kernel.ttir\":11:10)\n#loc13 = loc(\"kernel.ttir\":12:10)\n#loc14 = loc(\"kernel.ttir\":13:12)\n#loc19 = loc(\"kernel.ttir\":15:13)\n#loc20 = loc(\"kernel.ttir\":16:13)\n#loc21 = loc(\"kernel.ttir\":17:13)\n#loc22 = loc(\"kernel.ttir\":18:13)\n#loc23 = loc(\"kernel.ttir\":19:13)\n#loc24 = loc(\"kernel.ttir\":20:13)\n#loc25 = loc(\"kernel.ttir\":21:13)\n#loc26 = loc(\"kernel.ttir\":22:7)\n#loc27 = loc(\"kernel.ttir\":24:5)\n#loc28 = loc(\"kernel.ttir\":25:5)\n",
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
