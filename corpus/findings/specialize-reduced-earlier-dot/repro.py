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
  tt.func public @kernel(%arg0: !tt.ptr<i32>, %arg1: f32, %arg2: i32, %arg3: i32, %arg4: !tt.ptr<i8>, %arg5: !tt.ptr<f32>) {
    %cst = arith.constant dense<0.000000e+00> : tensor<128x16xf16>
    %cst_0 = arith.constant dense<1.000000e+00> : tensor<16x16xf16>
    %cst_1 = arith.constant dense<0.000000e+00> : tensor<128x16xf32>
    %0 = tt.dot %cst, %cst_0, %cst_1 : tensor<128x16xf16> * tensor<16x16xf16> -> tensor<128x16xf32>
    %1 = tt.splat %arg5 : !tt.ptr<f32> -> tensor<128x!tt.ptr<f32>>
    %2 = tt.load %1 : tensor<128x!tt.ptr<f32>>
    %3 = scf.for %arg6 = %arg2 to %arg3 step %arg2 iter_args(%arg7 = %2) -> (tensor<128xf32>)  : i32 {
      %cst_2 = arith.constant dense<0> : tensor<128x16xi32>
      %4 = tt.splat %arg4 : !tt.ptr<i8> -> tensor<128x32x!tt.ptr<i8>>
      %5 = tt.load %4 : tensor<128x32x!tt.ptr<i8>>
      %cst_3 = arith.constant dense<1> : tensor<32x16xi8>
      %6 = tt.dot %5, %cst_3, %cst_2 : tensor<128x32xi8> * tensor<32x16xi8> -> tensor<128x16xi32>
      %7 = tt.splat %arg0 : !tt.ptr<i32> -> tensor<128x16x!tt.ptr<i32>>
      tt.store %7, %6 : tensor<128x16x!tt.ptr<i32>>
      %8 = "tt.reduce"(%0) <{axis = 1 : i32}> ({
      ^bb0(%arg8: f32, %arg9: f32):
        tt.reduce.return %arg1 : f32
      }) : (tensor<128x16xf32>) -> tensor<128xf32>
      %9 = arith.addf %8, %arg7 : tensor<128xf32>
      scf.yield %9 : tensor<128xf32>
    } {tt.warp_specialize}
    tt.store %1, %3 : tensor<128x!tt.ptr<f32>>
    tt.return
  }
}
"""
CASE = json.loads(r"""
{
 "target": "cuda:90",
 "options": {},
 "first_stage": "ttir",
 "signature": "failure in nvgpu-warp-specialization: a fault in mlir::::insertAsyncComm, called from mlir::doCodePartition, called from mlir::NVGPUWarpSpecializationPass::runOnFuncOp",
 "last_stage": "llir",
 "hang_seconds": 0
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


import faulthandler


print("Expected:", CASE["signature"], flush=True)
if CASE["hang_seconds"]:
    faulthandler.dump_traceback_later(CASE["hang_seconds"], exit=True)
run_stages(CASE["last_stage"])
print("The kernel compiles.")
