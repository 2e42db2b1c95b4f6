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
