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
  tt.func public @kernel(%arg0: !tt.ptr<i32> {tt.pointer_range = 32 : i32}, %arg1: i32, %arg2: i1, %arg3: !tt.ptr<i32>) {
    %0 = scf.if %arg2 -> (!tt.ptr<i32>) {
      %1 = tt.addptr %arg3, %arg1 : !tt.ptr<i32>, i32
      scf.yield %1 : !tt.ptr<i32>
    } else {
      scf.yield %arg0 : !tt.ptr<i32>
    }
    tt.print "" {hex = false, isSigned = array<i32: 0>} : %0 : !tt.ptr<i32>
    tt.return
  }
}
"""
CASE = json.loads(r"""
{
 "target": "hip:gfx942",
 "options": {},
 "first_stage": "ttir",
 "signature": "failure in tritonamdgpu-canonicalize-pointers: 'scf.if' op along control flow edge from Operation scf.yield to Operation scf.if: region branch point has N operands, but region successor needs N inputs",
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
