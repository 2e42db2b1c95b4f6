# A real `git bisect run` over a toy Triton, and each exit code by itself.
# RUN: rm -rf %t && env PYTHONPATH=%S/Inputs %python %s %t %corpus
import os
import subprocess
import sys
from pathlib import Path

from tritons import NO_IMPORT, NO_UNROLLING, write_python

repository, corpus = map(Path, sys.argv[1:])
wrong = corpus / "findings/unroll-reversed-bounds"
crashing = corpus / "findings/amd-select-of-pointers"
os.environ.update(TILECHECK_CUDA_LIBRARY="/missing", TILECHECK_HIP_LIBRARY="/missing")
os.environ.update(GIT_CONFIG_GLOBAL="/dev/null", GIT_CONFIG_NOSYSTEM="1")


def git(*words, check=True):
    command = ["git", "-c", "user.name=Toy", "-c", "user.email=toy@example.org", *words]
    return subprocess.run(command, cwd=repository, capture_output=True, text=True, check=check)


# The middle commits, which git tries first, cannot be imported. All have one version.
history = [NO_UNROLLING, NO_UNROLLING, NO_IMPORT, NO_IMPORT, NO_IMPORT, NO_UNROLLING, "", ""]
python = write_python(repository, "")
git("init")
for number, patch in enumerate(history):
    write_python(repository, patch)
    git("add", ".")
    git("commit", "--allow-empty", "-m", f"commit {number}")

command = ["tilecheck", "diff", wrong, "--git-bisect", "--python", python]
git("bisect", "start", "HEAD", "HEAD~7")
stopped = git("bisect", "run", *command, "--no-such-flag", check=False)
assert stopped.returncode != 0, stopped
assert git("bisect", "log").stdout.count("\ngit bisect ") == 1
git("bisect", "run", *command)
log = git("bisect", "log").stdout
assert "git bisect skip" in log and log.endswith("] commit 6\n") and "first bad" in log, log


def check(code, *words):
    done = subprocess.run(
        ["tilecheck", "diff", "--git-bisect", *words], capture_output=True, check=False
    )
    assert done.returncode == code, done


check(1, wrong, "--signature", "undefined kernel after triton-loop-unroll [scf.for arith.addi]")
check(125, wrong, "--signature", "wrong result after triton-combine")
check(125, wrong, "--signature", "failure in triton-loop-unroll")
place = "failure in tritonamdgpu-canonicalize-pointers"
check(1, crashing, "--signature", place)
check(1, crashing, "--signature", place + ": Assertion `(fatPtrs.at({fatPtrTrue[17], ...")
check(125, crashing, "--signature", place + ": Assertion `another' failed")
check(1, corpus / "findings/amd-buffer-exchange")
# This crash came after the pinned release. Its kernel stores nothing that could agree.
check(0, corpus / "findings/partition-dot-in-branch")
check(125, wrong, "--python", "/missing")
check(125, wrong, "--arg", "high=1000", "--max-steps", "5")
check(125, wrong, "--arg", "out=zeros(0)")

# The case's recording would be the same at every commit, so Triton is asked.
check(125, corpus / "var_mean/bf16_128x16_axis0_warps4", "--python", "/missing")
check(128, corpus / "var_mean/bf16_128x16_axis0_warps4", "--against", "recorded")
check(128, repository / "missing")
check(128, wrong, "--arg", "nobody=1")
check(128, wrong, "--target", "vulkan")
check(128, wrong, "--against", "gpu")
check(128, wrong, "--signature", "it is broken")
