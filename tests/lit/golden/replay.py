# `replay`: how each case is checked, and the status of each finding.
# RUN: %python %s %t
from pathlib import Path

from fixtures import (
    AMD_CRASH,
    MENDED_CRASH,
    MISALIGNING,
    NEST,
    NO_TRITON,
    UNKNOWN,
    WRONG_PASS,
    WRONG_PTX,
    WRONG_RECORDING,
    broken_ptxas,
    copy,
    mock_gpu,
    poke,
    triton,
    write,
)
from golden import golden
from tritons import NO_UNROLLING


@golden
def scenarios(check):
    def replay(name, words, env=None, **keywords):
        check(name, f"replay {words} -j 1", env, **keywords)

    gpu = mock_gpu()
    triton("same", "")
    triton("mended", NO_UNROLLING)
    triton("misaligning", MISALIGNING)
    poke("right")
    poke("wrong", stored=8)
    wrong = {"verdict": "mismatch", "signature": "wrong result"}

    for case in (WRONG_PASS, WRONG_PTX, AMD_CRASH, MENDED_CRASH, WRONG_RECORDING):
        copy(case, f"findings/{Path(case).name}")
    copy(WRONG_PASS, "findings/different", verdict="mismatch", **{"pass": "triton-combine"})
    copy("right", "findings/late", verdict="crash", signature="failure in cubin")
    copy("right", "findings/race", verdict="mismatch", signature="shared-memory race in the PTX")
    copy(WRONG_RECORDING, "findings/recorded", against="recorded", **wrong)
    copy("right", "findings/tested", against="test")
    replay("findings", "findings")
    replay("stored", "lit/fuzz/Inputs/format1")
    replay("two-tritons", f"{WRONG_PASS} --python same/python --python mended/python")
    replay("csv", f"{WRONG_PASS} --csv", has_json=False)
    replay("other-target", f"{WRONG_PASS} --python mended/python --target cuda:80")
    replay("other-option", f"{WRONG_PASS} --python mended/python --option num_warps=2")
    replay("other-way", f"{WRONG_PASS} --python mended/python --against emulator")
    replay("needs-launch", f"{WRONG_PTX} --against passes")
    replay("late-crash", "findings/late", broken_ptxas())
    replay("recorded", f"{WRONG_RECORDING} --against recorded", NO_TRITON)

    write("tree/nest.ttir", Path(NEST).read_text())
    write("tree/.hidden.ttir", "")
    write("tree/broken.ttir", "tt.func {")
    poke("tree/stray", index=4)
    poke("tree/unknown", before=UNKNOWN)
    copy("right", "tree/newer", format=2)
    copy("right", "tree/bad-verdict", verdict="agree")
    copy("right", "tree/bad-against", against="log", **wrong)
    copy("right", "tree/bad-target", target="vulkan", **wrong)
    copy("right", "tree/bad-type", verdict=1)
    replay("tree", "tree")
    replay("undefined", "tree/stray")
    replay("inconclusive", "tree/unknown")
    write("bare/double.ttir", Path("docs/double.ttir").read_text())
    replay("fault", "bare --against emulator --python misaligning/python")

    copy("right", "launched/right")
    copy("right", "launched/fixed", against="gpu", **wrong)
    copy("wrong", "launched/same", against="recorded", **wrong)
    copy("wrong", "launched/elsewhere", against="gpu", target="cuda:100", **wrong)
    replay("gpu", "launched", gpu)
    replay("gpu-ratio", "right --python same/python --python mended/python", gpu)
    replay("gpu-other-target", "right --target cuda:100", gpu)

    replay("no-gpu", "right --against gpu")
    replay("no-triton", "right", NO_TRITON)
    replay("no-cases", "same")
    replay("missing", "absent")
    replay("bad-against", "right --against log")
    replay("recorded-with-python", "right --against recorded --python same/python")
