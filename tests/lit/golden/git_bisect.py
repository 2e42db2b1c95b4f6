# `diff --git-bisect`, and which failures count as the same.
# RUN: %python %s %t
from fixtures import (
    AMD_CRASH,
    LATE_CRASH,
    MENDED_CRASH,
    NEST,
    NO_TRITON,
    RECORDED,
    REVERSED,
    RING,
    WRONG_PASS,
    WRONG_PTX,
    broken_ptxas,
    copy,
    mock_gpu,
    poke,
    triton,
)
from golden import golden
from tritons import NO_IMPORT, NO_UNROLLING


@golden
def scenarios(check):
    def bisect(name, words, env=None):
        check(name, f"diff {words} --git-bisect", env)

    gpu = mock_gpu()
    triton("mended", NO_UNROLLING)
    triton("broken", NO_IMPORT)
    poke("right")
    poke("wrong", stored=8)
    copy("wrong", "on-gpu", verdict="mismatch", against="recorded", signature="wrong result")
    place = "failure in tritonamdgpu-canonicalize-pointers"

    bisect("bad", WRONG_PASS)
    bisect("bad-with-files", f"{WRONG_PASS} -o stages")
    bisect(
        "bad-other-kind", f"{WRONG_PASS} --signature 'undefined kernel after triton-loop-unroll'"
    )
    bisect("bad-no-finding", f"{NEST} {REVERSED}")
    bisect("bad-crash", f"{AMD_CRASH} --signature '{place}'")
    bisect("bad-late-crash", LATE_CRASH)
    bisect("bad-in-ptxas", "right --against passes --signature 'failure in cubin'", broken_ptxas())
    bisect("bad-in-emulator", f"{RING} --signature 'wrong result'")
    bisect("bad-on-gpu", "on-gpu", gpu)
    bisect("good", f"{WRONG_PASS} --python mended/python")
    bisect("good-compiles", MENDED_CRASH)
    bisect("good-on-gpu", "right --signature 'failure on the GPU'", gpu)
    bisect("skip-other-pass", f"{WRONG_PASS} --signature 'wrong result after triton-combine'")
    bisect("skip-other-cause", f"{AMD_CRASH} --signature '{place}: another'")
    bisect("skip-no-hang", f"{WRONG_PASS} --signature 'hang in triton-loop-unroll'")
    bisect("skip-other-fault", f"{WRONG_PTX} --signature 'shared-memory race in the PTX'")
    bisect("skip-no-triton", f"{WRONG_PASS} --python broken/python")
    bisect("skip-ignores-recording", RECORDED, NO_TRITON)
    bisect("skip-undefined", f"{WRONG_PASS} --arg out=zeros(0)")
    bisect("skip-inconclusive", f"{WRONG_PASS} --arg high=1000 --max-steps 5")
    bisect("stop-usage", f"{WRONG_PASS} --frobnicate")
    bisect("stop-missing", "absent")
    bisect("stop-bad-argument", f"{WRONG_PASS} --arg nobody=1")
    bisect("stop-bad-signature", f"{WRONG_PASS} --signature broken")
    bisect("stop-recorded", f"{RECORDED} --against recorded")
    bisect("stop-save", f"{WRONG_PASS} --save none")
    bisect("stop-no-gpu", "on-gpu")
    bisect("stop-other-gpu", "on-gpu --target cuda:100", gpu)
    bisect("stop-needs-launch", f"{WRONG_PTX} --against passes")
    bisect("stop-needs-gpu", "right --signature 'failure on the GPU'")
    bisect("stop-needs-emulator", "right --against gpu --signature 'deadlock in the PTX'", gpu)
