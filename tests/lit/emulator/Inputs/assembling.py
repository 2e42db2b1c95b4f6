"""AMD's assembly as the pinned Triton writes it, and code objects made of edited assembly."""

import json
import re

from emulating import folder, no_triton
from harness import answer
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget, Language
from triton.compiler.compiler import make_backend


class Assembly:
    def __init__(self, case, arch="gfx942"):
        self.case = case
        backend, context = make_backend(GPUTarget("hip", arch, 64)), ir.context()
        ir.load_dialects(context)
        backend.load_dialects(context)
        self.text = ir.parse_mlir_module(str(case / "kernel.ttir"), context)
        self.text.context = context
        options = json.loads((case / "case.json").read_text()).get("options", {})
        stages, metadata = {}, {}
        backend.add_stages(stages, backend.parse_options(options), Language.TRITON)
        self.assemble = stages.pop("hsaco")
        for stage in stages.values():
            self.text = stage(self.text, metadata)

    def edited(self, pattern, replacement, count=0):
        """The code object, with every match replaced unless `count` says otherwise."""
        text, changes = re.subn(pattern, replacement, self.text, count=count)
        assert changes, pattern
        return self.assemble(text, {})

    def damaged(self, pattern, replacement, *flags, count=0):
        path = folder / "damaged.hsaco"
        path.write_bytes(self.edited(pattern, replacement, count))
        return answer("diff", self.case, "--hsaco", path, *flags, env=no_triton)
