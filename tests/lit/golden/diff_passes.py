# `diff --against passes`, and `compile`.
# RUN: %python %s %t
import re
from pathlib import Path

from fixtures import (
    ARGMIN,
    DIVIDE,
    DOUBLE,
    LATE_CRASH,
    NEST,
    NO_TRITON,
    REVERSED,
    UNKNOWN,
    WRONG_PASS,
    broken_ptxas,
    dump_log,
    edit,
    mock_gpu,
    poke,
    prepare,
    ptxas,
    write,
)
from golden import golden


@golden
def scenarios(check):
    def passes(name, words, env=None):
        check(name, f"diff {words} --against passes", env)

    passes("agree", DOUBLE)
    passes("made-up", "docs/double.ttir --target cuda:80")
    passes("wrong", f"{WRONG_PASS} -o stages")
    passes("wrong-later-seed", NEST)
    passes("wrong-for-amd", f"{NEST} {REVERSED} --target hip:gfx942")
    passes("becomes-undefined", "corpus/findings/flatten-hoisted-load")
    passes("becomes-undetermined", f"{ARGMIN} --arg x=iota(128) --arg out=full(1,-1)")
    passes("all-undetermined", f"{ARGMIN} --arg x=full(128,1) --arg out=full(1,-1)")
    passes("over-input", f"{WRONG_PASS} --kernel stages/before.ttir -o stages")
    passes("undefined", f"{DOUBLE} --arg n=7")
    passes("crash", f"{DIVIDE} -o crash")
    passes("crash-unrunnable", f"{DIVIDE} --arg p=zeros(0)")
    passes("crash-in-stage", LATE_CRASH)
    passes("target-lacks", f"{DOUBLE} --target cuda:80 --option num_ctas=2")
    passes("bad-option", f"{DOUBLE} --option frobnicate=1")
    passes("no-triton", DOUBLE, NO_TRITON)
    poke("unknown", before=UNKNOWN)
    passes("unknown-op", "unknown")

    write("reproducer.txt", dump_log("cuda:89", DIVIDE, dumps=False))
    passes("reproducer", "reproducer.txt")
    passes("reproducer-other-target", "reproducer.txt --target hip:gfx942 --seed 0")
    branch = "corpus/findings/amd-pointers-from-branch"
    passes("own-report", f"{branch}/report.md")

    check("compile", "compile docs/double.ttir --target cuda:90 -o compiled")
    check("compile-amd", "compile docs/double.ttir --target hip:gfx942 -o amd")
    check("compile-for-case", f"compile {WRONG_PASS}")
    check("compile-for-gpu", "compile docs/double.ttir", mock_gpu())
    check("compile-no-target", "compile docs/double.ttir")
    check("compile-no-triton", f"compile {WRONG_PASS}", NO_TRITON)
    check("compile-no-ptxas", f"compile {WRONG_PASS}", ptxas("no-ptxas", "exit 1"))
    check("compile-crash", f"compile {DIVIDE} --target cuda:90 -o none")
    check("compile-crash-in-ptxas", f"compile {WRONG_PASS}", broken_ptxas())
    hanging = broken_ptxas("exec sleep 60")
    check("compile-hang", f"compile {WRONG_PASS} --compile-timeout 4", hanging)
    check("compile-target-lacks", f"compile {WRONG_PASS} --target cuda:80 --option num_ctas=2")
    check("compile-report-elsewhere", f"compile {branch}/report.md --target cuda:90")
    check("compile-first-stage", f"compile {branch}/before.ttgir --first-stage ttgir")
    prepare("print docs/double.ttir --for 2.1 -o old.ttir")
    check("compile-old-syntax", "compile old.ttir --target cuda:90")

    # Earlier passes of its stage would fold this branch, but the reproducer's pass comes first.
    report = Path(branch, "report.md").read_text()
    folded = "%true = arith.constant true\n%0 = scf.if %true"
    edit(f"{branch}/before.ttgir", "lone.mlir", "%0 = scf.if %arg2", folded)
    resources = report[report.index("{-#") : report.index("#-}") + 3]
    write("lone.mlir", Path("lone.mlir").read_text() + resources)
    check("compile-lone-pass", "compile lone.mlir")
    passes("lone-pass", "lone.mlir")

    # TTGIR from the middle of its stage.
    log = dump_log("cuda:90", "corpus/language/device_descriptor_pad_nan/kernel.ttir")
    early = re.search(r"\(tritongpu-coalesce\).*\n((?s:.*?))// -----//", log)[1]
    write("early.ttgir", early)
    write("middle.ttgir", early.replace("tt.return", "ttg.async_wait {num = 0 : i32}\ntt.return"))
    check("compile-early-ttgir", "compile early.ttgir")
    check("compile-middle-ttgir", "compile middle.ttgir")
