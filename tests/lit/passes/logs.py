# Dump logs and crash reports, as the real Triton prints them.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/../cli/Inputs %python %s %t %corpus
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

from harness import answer, expect

folder, corpus = map(Path, sys.argv[1:])
inputs = Path(__file__).parent / "Inputs"
no_triton = {**os.environ, "TILECHECK_PYTHON": "/missing"}
nest = ["--arg", "0=full(2,9)", "--arg", "1=2", "--arg", "2=5", "--arg", "3=2"]


def printed(target, *kernels, dumps=True):
    command = [sys.executable, inputs / "plain_triton.py", target, *kernels]
    env = {**os.environ, "MLIR_ENABLE_DUMP": str(int(dumps)), "TRITON_CACHE_DIR": str(folder)}
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False).stderr


def saved(text):
    (folder / "pasted.txt").write_text(text)
    return folder / "pasted.txt"


def wrapped(text, width):
    return "".join(
        "\n".join(line[at : at + width] for at in range(0, len(line), width)) + "\n"
        for line in text.splitlines()
    )


log = printed("cuda:90", inputs / "nest.ttir")
# At 55 columns, `num-warps` is cut in two.
for text in (log, wrapped(log, 55), textwrap.indent(log, "[rank0]: ", lambda _: True)):
    result = expect("mismatch", "must be 0", "diff", saved(text), *nest, env=no_triton)
    assert (result["against"], result["pass"]) == ("log", "tritongpu-fuse-nested-loops"), result

# A log that ends before the guilty pass's output, or in the middle of it, cannot show the bug.
start = log.index("// -----//", log.index("(tritongpu-fuse-nested-loops)"))
expect("agree", "2 exact", "diff", saved(log[:start]), *nest, env=no_triton)
cut = log[: log.index("tt.store", start)]
expect("inconclusive", "tritongpu-fuse-nested-loops", "diff", saved(cut), *nest, env=no_triton)

# IR that cannot be judged widens the blame, and is never passed over.
opaque = '"new.op"() : () -> ()\n    tt.return'
head, tail = log[:start], log[start:]
at = head.rindex("tt.return")
gapped = head[:at] + opaque + head[at + len("tt.return") :] + tail
result = expect("mismatch", "one of the passes", "diff", saved(gapped), *nest, env=no_triton)
assert "pass" not in result and result["suspects"][-1] == "tritongpu-fuse-nested-loops", result
expect("inconclusive", "`new.op`", "diff", saved(gapped), *nest[:-1], "3=7", env=no_triton)

# Each kernel of a log is checked, and the passes that run inside others are not blamed.
matmul = corpus / "mma-reduce/max_min_tf32_128x16x16_axis1_warps4"
both = saved(printed("cuda:100", matmul / "kernel.ttir", inputs / "argmin.ttir"))
result = expect("mismatch", "@argmin, one of 2 kernels", "diff", both, env=no_triton)
assert [each["verdict"] for each in result["kernels"]] == ["agree", "mismatch"], result
assert result["pass"] == "triton-combine", result
expect("agree", "exact", "diff", matmul, "--kernel", both, env=no_triton)
expect("error", "no kernel `absent`", "diff", both, "--entry", "absent", env=no_triton)

crash = saved(printed("cuda:90", inputs / "divide.ttir"))
logged = expect("crash", "LLVM ERROR", "diff", crash, env=no_triton)
assert logged["pass"] == "convert-triton-gpu-to-llvm", logged

# The crash is seen however the log is indented, and also if it comes after the lowering.
whole = crash.read_text()
for text in (textwrap.indent(whole, "    "), re.sub(r"(?m)^ +", "", whole)):
    assert expect("crash", "LLVM ERROR", "diff", saved(text))["pass"] == logged["pass"]
sound = printed("cuda:80", corpus.parent / "docs/double.ttir")
late = expect("crash", "LLVM ERROR", "diff", saved(sound + "LLVM ERROR: late\n"))
assert late["pass"] == re.findall(r"IR Dump Before \S+ \((.*?)\)", sound)[-1], late

# The dump of what a failed pass left is no second kernel.
cut = sound[: sound.index("// -----//", sound.index("(tritongpu-coalesce)"))]
failure = (
    "k.py:1:1: error: no good\n// -----// IR Dump After C Failed (c) //----- //\nmodule {\n}\n"
)
result = expect("crash", "no good", "diff", saved(cut + failure))
assert result["pass"] == "tritongpu-coalesce" and "kernels" not in result, result

# A reproducer brings its target and options, and fails again as it did.
report = printed("cuda:89", inputs / "divide.ttir", dumps=False)
assert "Traceback" in report and "mlir_reproducer" in report
for text in (report, wrapped(report, 72), f"It crashes:\n\n```\n{report}```\n\nAny idea?\n"):
    result = expect("crash", "for cuda:89", "diff", saved(text), "--against", "passes")
    assert result["signature"] == logged["signature"], result
    assert any("--target cuda:89" in note and "num_warps=8" in note for note in result["notes"])
result = answer("diff", saved(report), "--against", "passes", "--target", "hip:gfx942")
assert result["verdict"] == "agree" and "dropped the layouts" in " ".join(result["notes"]), result
