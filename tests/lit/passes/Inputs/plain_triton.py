"""usage: plain_triton.py TARGET FILE...  Compiles as Triton does, for what it prints on the way."""

import sys

from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget, Language
from triton.compiler.compiler import make_backend

vendor, arch = sys.argv[1].split(":")
target = GPUTarget(vendor, int(arch), 32) if vendor == "cuda" else GPUTarget(vendor, arch, 64)
backend = make_backend(target)
options = backend.parse_options({"num_warps": 8, "num_stages": 4})
for path in sys.argv[2:]:
    context = ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    module = ir.parse_mlir_module(path, context)
    module.context = context
    stages, metadata = {}, {}
    backend.add_stages(stages, options, Language.TRITON)
    for name in ("ttir", "ttgir", "llir"):
        module = stages[name](module, metadata)
