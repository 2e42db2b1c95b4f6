"""Shows a bug in Triton. It exits with 0 only if the bug is gone."""

import inspect
import json
import os
import tempfile
from pathlib import Path
from typing import Any

import triton
from triton._C.libtriton import ir, passes
from triton.backends import compiler as backends
from triton.compiler.compiler import make_backend

KERNEL = ""
CASE: dict[str, Any] = json.loads("{}")

for switch in [name for name in CASE["options"] if name.isupper()]:
    setting = CASE["options"].pop(switch)
    os.environ[switch] = str(int(setting) if isinstance(setting, bool) else setting)
# Triton hashes its options, so they hold no lists.
for option, value in CASE["options"].items():
    if isinstance(value, list):
        CASE["options"][option] = tuple(tuple(v) if isinstance(v, list) else v for v in value)

VENDOR, ARCH = CASE["target"].split(":")
TARGET = backends.GPUTarget(VENDOR, int(ARCH) if VENDOR == "cuda" else ARCH, CASE["warp_size"])
FOLDER = tempfile.TemporaryDirectory()


def run_stages(last: str | None = None) -> Any:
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
    language = [backends.Language[CASE["language"]]] if has_language else []
    backend.add_stages(stages, options, *language)
    names = list(stages)
    metadata = dict(options.__dict__, target=TARGET)
    for name in names[names.index(CASE["first_stage"]) : names.index(last or names[-1]) + 1]:
        module = stages[name](module, metadata)
    return module if isinstance(module, bytes) else str(module)
