# A sample of the corpus goes through the passes for each target, host-side descriptors included.
# RUN: env PYTHONPATH=%S/../cli/Inputs %python %s %corpus
import sys
from pathlib import Path

from harness import answer

targets = ["cuda:80", "cuda:90", "cuda:100", "hip:gfx942", "hip:gfx950"]
recordings = Path(sys.argv[1]).glob("*/*/outputs.safetensors")
cases = sorted(path.parent for path in recordings if path.parts[-3] != "findings")
texts = {case: (case / "kernel.ttir").read_text() for case in cases}
# The lowering for AMD fails on `exch`: see corpus/findings.
portable = [
    c for c in cases if not any(s in texts[c] for s in ("f8E", "__nv_", "inline_asm", " exch,"))
]
trials = [(case, targets[index % 5]) for index, case in enumerate(portable[::7])]
described = next(c for c in portable if "tensordesc" in texts[c].split("tt.func")[1].split("\n")[0])
trials += [(described, target) for target in targets]

for case, target in trials:
    result = answer("diff", case, "--against", "passes", "--target", target)
    assert result["verdict"] == "agree", (case, target, result)
    assert result["passes"]["compared"] >= 2 and result["origin"]["target"] == target, result
