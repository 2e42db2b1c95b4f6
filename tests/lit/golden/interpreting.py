# `run`, `debug`, `print` and `gen`, which need no Triton.
# RUN: %python %s %t
import os
from pathlib import Path

from fixtures import DOUBLE, NO_TRITON, RECORDED, UNFENCED, UNKNOWN, WRONG_PASS, copy, poke, write
from golden import golden


@golden
def scenarios(check):
    os.environ.update(NO_TRITON)
    double = Path("docs/double.ttir").read_text()
    poke("unfenced", before=UNFENCED)
    own = "%id = tt.get_program_id x : i32\n%byte = arith.trunci %id : i32 to i8"
    poke("racing", before=f"{own}\ntt.store %p, %byte : !tt.ptr<i8>")
    poke("unknown", before=UNKNOWN)
    poke("printing", before='tt.print "n" {hex = false, isSigned = array<i32: 1>} : %n : i64')

    check("run", f"run {DOUBLE} --print -o out.safetensors --save case")
    check("run-case", "run case -j 2")
    check("run-recorded", f"run {RECORDED} --target cuda:80")
    check("run-made-up", "run docs/double.ttir --seed 3 --save made-up")
    check("run-stdin", "run -", stdin=double)
    check("run-pasted", "run -", stdin=f"Look:\n\n```mlir\n{double}```\n")
    check("run-other-kernel", "run case --kernel docs/double.ttir --entry double")
    check("run-stores-nothing", "run case --arg n=0")
    check("run-prints", "run printing")
    check("run-trace", "run case --trace --program 1")
    check("run-trace-no-program", "run case --trace --program 9")
    check("run-undefined", "run case --arg n=7 -o none.safetensors")
    check("run-step-limit", "run case --max-steps 2")
    check("run-unknown-op", "run unknown")
    check("run-warning", "run unfenced")
    check("run-strict", "run unfenced --strict")
    check("run-no-races", "run unfenced --no-check-races")
    check("run-race", "run racing --grid 2 --check-races")
    check("run-large", "run case --grid 100000")
    check("run-nan", "run case --arg x=full(6,3e38) --check-nan")
    check("run-not-ir", "run -", stdin="tt.func public @k( {")
    check("run-over-input", "run case -o case/inputs.safetensors")
    check("run-no-folder", "run case -o absent/out.safetensors")
    check("run-save-over-case", "run case --save made-up")
    copy("case", "newer")
    write("newer/case.json", '{"format": 2}')
    check("run-newer-case", "run newer")

    write("commands", "break tt.store\ncontinue\nprint twice\nwhere\ncontinue\nmemory out\n")
    check("debug", "debug case --commands commands --program 1")
    check("debug-stdin", "debug case", stdin="step\nvariables\ncontinue\n")
    check("debug-quit", "debug case", stdin="quit\n")
    check("debug-save", "debug case", stdin="continue\nsave out out.npy\n")
    check("debug-bad-command", "debug case", stdin="frobnicate\ncontinue\n")
    check("debug-undefined", "debug case --arg n=7", stdin="continue\noperands\n")
    check("debug-strict", "debug unfenced --strict", stdin="continue\n")
    check("debug-no-commands", "debug case --commands absent")

    ttgir = "corpus/findings/amd-pointers-from-branch/before.ttgir"
    check("print", "print case")
    check("print-old", "print case --for 3.0")
    check("print-to-file", "print case -o printed.ttir")
    check("print-ttgir", f"print {ttgir}")
    check("print-without-layouts", f"print {ttgir} --ttir")
    check("print-report", f"print {WRONG_PASS}/report.md")
    check("print-too-new", "print case --for 99.0")
    check("print-bad-release", "print case --for x")
    check("print-over-input", "print case -o case/kernel.ttir")

    copy("case", "kernels/case")
    check("gen", "gen --seed 1 -o one")
    check("gen-count", "gen --seed 2 --count 2 -o two")
    check(
        "gen-flags", "gen --seed 1 -o flags --features loops --target cuda:80 --option num_warps=2"
    )
    check("gen-mutate", "gen --seed 1 -o mutant --mutate kernels")
    check("gen-over-case", "gen --seed 2 -o one")
    check("gen-bad-feature", "gen --seed 1 -o none --features absent")
    check("gen-nothing-to-mutate", "gen --seed 1 -o none --mutate tmp")
    check("gen-no-folder", "gen --seed 1 --count 1 -o absent/none")
