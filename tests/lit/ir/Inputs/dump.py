"""Writes what the installed Triton makes of kernels.py into a folder, in four forms each."""

import inspect
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import triton
from kernels import KERNELS
from triton._C.libtriton import ir
from triton.backends import compiler
from triton.compiler.compiler import ASTSource, make_backend

TARGET = compiler.GPUTarget("cuda", 100, 32)
triton.runtime.driver.set_active(SimpleNamespace(get_current_target=lambda: TARGET))
backend = make_backend(TARGET)
options = backend.parse_options({"debug": True})
context = ir.context()
ir.load_dialects(context)
backend.load_dialects(context)


def frontend(kernel, extra_types):
    types = {"X": "*fp32", "K": "*i32", "Y": "*fp32", "n": "i32"} | extra_types
    source = ASTSource(kernel, types, {}, {(2,): [["tt.divisibility", 16]]})
    arguments = [options, backend.get_codegen_implementation(options), backend.get_module_map()]
    if "target" in inspect.signature(source.make_ir).parameters:
        arguments.insert(0, TARGET)
    return source.make_ir(*arguments, context)


def optimised(module):
    stages = {}
    language = [compiler.Language.TRITON] if hasattr(compiler, "Language") else []
    backend.add_stages(stages, options, *language)
    return stages["ttir"](module, {})


def generic(path):
    """MLIR prints an invalid module in generic form, and this attribute makes one invalid."""
    module = ir.parse_mlir_module(str(path), context)
    module.set_attr("invalid", ir.builder(context).get_int32_attr(1))
    return re.sub(r" \{invalid = 1 : i32\}", "", str(module))


folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for kernel, extra_types in KERNELS:
    module = frontend(kernel, extra_types)
    for stage in ("frontend", "optimised"):
        path = folder / f"{kernel.__name__}.{stage}.ttir"
        path.write_text(str(module if stage == "frontend" else optimised(module)))
        path.with_suffix(".generic.ttir").write_text(generic(path))
