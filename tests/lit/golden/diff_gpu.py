# `diff` on the mock driver.
# RUN: %python %s %t
from fixtures import (
    DIVIDE,
    NO_TRITON,
    RING,
    UNFENCED,
    WRONG_PASS,
    copy,
    edit,
    mock_gpu,
    poke,
    prepare,
)
from golden import golden


@golden
def scenarios(check):
    gpu = mock_gpu()
    poke("right")
    poke("wrong", stored=8)
    poke("stray", index=4)
    poke("fault", name="fault")
    poke("hang", name="hang")
    poke("unfenced", before=UNFENCED)
    poke("unfenced-fault", name="fault", before=UNFENCED)

    check("no-gpu", "diff right --against gpu")
    check("no-triton", "diff right", gpu | NO_TRITON)
    check("agree", "diff right", gpu)
    check("made-up", "diff right/kernel.ttir --against gpu", gpu)
    check("ptx-right", "diff wrong", gpu)
    check("ptx-wrong", f"diff {RING}", gpu)
    check("ptx-unknown", "diff wrong --option num_ctas=2", gpu)
    check("wrong-pass", f"diff {WRONG_PASS} --arg out=full(1,9)", mock_gpu((8, 4, 4, 8, 8)))
    check("fault", "diff fault", gpu)
    check("hang", "diff hang --launch-timeout 0.5", gpu)
    check("kernel-at-fault", "diff unfenced", gpu)
    check("fault-of-kernel-at-fault", "diff unfenced-fault", gpu)
    check("undefined", "diff stray --record", gpu)
    check("crash", f"diff {DIVIDE}", gpu)
    check("crash-unrunnable", f"diff {DIVIDE} --arg p=zeros(0)", gpu)
    check("other-target", "diff right --against gpu --target cuda:100", gpu)
    check("default-for-other-target", "diff right --target cuda:100", gpu)
    copy("right", "amd")
    edit("amd/case.json", "amd/case.json", '"grid"', '"target": "hip:gfx942", "grid"')
    check("case-for-other-target", "diff amd", gpu)

    check("record-no-gpu", "diff right --record")
    check("record-bare", "diff right/kernel.ttir --record", gpu)
    check("record-changed-launch", "diff right --record --arg n=2", gpu)
    check("record", "diff right --record", gpu)
    check("record-wrong", "diff wrong --record", gpu)
    check("recording-without-gpu", "diff wrong")
    check("gpu-over-recording", "diff right", gpu)

    for case in ("right", "wrong"):
        prepare(f"compile {case} --target cuda:90 --option num_warps=2 -o {case}-compiled", gpu)
        check(f"compiled-{case}", f"diff {case} --compiled {case}-compiled", gpu | NO_TRITON)
    compiled = "diff right --compiled right-compiled"
    check("compiled-record", f"{compiled} --record", gpu | NO_TRITON)
    check("compiled-emulated", f"{compiled} --against emulator", gpu | NO_TRITON)
    check("compiled-undefined", f"{compiled} --arg n=4", gpu | NO_TRITON)
    check("compiled-no-gpu", f"{compiled} --against gpu")
    check("compiled-missing", "diff right --compiled absent", gpu)
