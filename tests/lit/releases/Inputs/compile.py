"""Has the installed Triton compile each kernel of a TTIR file to LLVM IR, for cuda:90."""

import re
import sys
from pathlib import Path

from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget, Language
from triton.compiler.compiler import make_backend

backend = make_backend(GPUTarget("cuda", 90, 32))
options = backend.parse_options({})
context = ir.context()
ir.load_dialects(context)
backend.load_dialects(context)
stages = {}
backend.add_stages(stages, options, Language.TRITON)

text = Path(sys.argv[1]).read_text()
kernels = re.findall(r"public (@\w+\()", text)
assert kernels
for kernel in kernels:
    # Triton takes one public function.
    alone = Path(sys.argv[1]).with_suffix(".alone")
    alone.write_text(
        text.replace("public @", "private @").replace(f"private {kernel}", f"public {kernel}")
    )
    module = ir.parse_mlir_module(str(alone), context)
    module.context = context
    metadata = {**vars(options), "target": backend.target}
    for stage in ("ttir", "ttgir", "llir"):
        module = stages[stage](module, metadata)
