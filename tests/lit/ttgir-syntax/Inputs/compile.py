"""Has the installed Triton lower the TTGIR on standard input to LLVM, for its target."""

import re
import sys
import tempfile

from stages import backend_for, ir, stages_of

text = sys.stdin.read()
backend, context = backend_for(re.search(r'target = "(.*?)"', text)[1])
warps, blocks = (int(re.search(rf'num-{what}" = (\d+)', text)[1]) for what in ("warps", "ctas"))
options = backend.parse_options({"num_warps": warps, "num_ctas": blocks})
with tempfile.NamedTemporaryFile("w") as file:
    file.write(text)
    file.flush()
    module = ir.parse_mlir_module(file.name, context)
module.context = context
print(stages_of(backend, options)["llir"](module, dict(options.__dict__, target=backend.target)))
