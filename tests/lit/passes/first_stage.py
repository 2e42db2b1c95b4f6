# TTGIR from any point of the pipeline is valid, and must not pass for a crash of a stage that
# is never meant to see it.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/../cli/Inputs %python %s %t %corpus
import os
import re
import subprocess
import sys
from pathlib import Path

from harness import expect

folder, corpus = map(Path, sys.argv[1:])
case = corpus / "mma-reduce/max_min_tf32_128x16x16_axis1_warps4"
command = [
    sys.executable,
    Path(__file__).parent / "Inputs/plain_triton.py",
    "cuda:100",
    case / "kernel.ttir",
]
env = {**os.environ, "MLIR_ENABLE_DUMP": "1", "TRITON_CACHE_DIR": str(folder)}
log = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stderr


def before(name):
    text = re.search(rf"\({name}\).*\n((?s:.*?))// -----//", log)[1]
    (folder / "stage.ttgir").write_text(text)
    return folder / "stage.ttgir"


early = before("tritongpu-hoist-tmem-alloc")
assert "async.token" in early.read_text()
result = expect("agree", "compiled", "compile", early)
assert "from the ttgir stage on" in result["notes"][0], result
expect("crash", "to-llvm", "compile", early, "--first-stage", "llir")
expect("error", "does not fail", "reduce", early, "-o", folder / "out")

finished = before("tritongpu-allocate-warp-groups")
assert expect("agree", "compiled", "compile", finished)["notes"] == []
expect("error", "does not fail", "reduce", finished, "-o", folder / "out")

# A report.md names its target, and the pass that failed is held against the one that fails here.
text = (corpus / "findings/amd-pointers-from-branch/report.md").read_text()
report = folder / "report.md"
report.write_text(text)
notes = expect("crash", "canonicalize-pointers", "diff", report)["notes"]
assert "ttir stage, with --target hip:gfx942" in notes[2] and "--python" not in notes[1], notes
notes = expect("agree", "compiled", "compile", report, "--target", "cuda:90")["notes"]
assert "canonicalize-pointers, which did not show here; --python" in notes[1], notes
report.write_text(text.replace("tritonamdgpu-canonicalize-pointers", "tritongpu-pipeline"))
notes = expect("crash", "canonicalize-pointers", "diff", report)["notes"]
assert "tritongpu-pipeline, but the one found here is in tritonamdgpu-" in notes[1], notes

result = expect(
    "error",
    "does not fail",
    "reduce",
    corpus.parent / "docs/double.ttir",
    "-o",
    folder / "out",
    "--against",
    "emulator",
)
assert "emulator for cuda:80: agree" in result["detail"], result

# The pass of a local reproducer fails on this IR, though earlier passes of its stage would mend it.
finding = corpus / "findings/amd-pointers-from-branch"
resources = text[text.index("{-#") : text.index("#-}") + 3]
foldable = (
    (finding / "before.ttgir")
    .read_text()
    .replace("%0 = scf.if %arg2", "%true = arith.constant true\n%0 = scf.if %true")
)
local = folder / "local.mlir"
local.write_text(foldable)
expect("agree", "compiled", "compile", local, "--first-stage", "ttgir")
local.write_text(foldable + resources)
for name in ("compile", "diff"):
    expect("crash", "canonicalize-pointers", name, local)
