# `diff` against a recording, a second file and a dump log.
# RUN: %python %s %t
import os
from pathlib import Path

from fixtures import (
    ARGMIN,
    DIVIDE,
    NEST,
    NO_TRITON,
    RECORDED,
    REVERSED,
    UNKNOWN,
    WRONG_PASS,
    WRONG_RECORDING,
    dump_log,
    edit,
    small_kernels,
    write,
)
from golden import golden


def recordings(check):
    check("recorded", f"diff {RECORDED} --against recorded")
    check("recorded-by-default", f"diff {RECORDED}")
    check("recorded-with-option", f"diff {RECORDED} --option num_warps=2")
    check("recorded-wrong", f"diff {WRONG_RECORDING}")
    check("recorded-undetermined", "diff corpus/language/atomic_cas_fp32")
    check("recorded-communicating", "diff corpus/language/cooperative_grid_barrier")
    check("recorded-none", f"diff {WRONG_PASS} --against recorded")
    check("recorded-step-limit", f"diff {RECORDED} --max-steps 2")
    check("recorded-changed-launch", f"diff {RECORDED} --against recorded --grid 1")


def files(check):
    small_kernels()
    launch = "--arg x=[1.5,2.5,3.5] --arg out=zeros(3) --arg n=3"
    product = "arith.mulf %v, %k"
    for name, old, new in [
        ("added", product, "arith.addf %v, %v"),
        ("wrong", product, "arith.addf %v, %k"),
        ("unmasked", "tt.load %from, %mask", "tt.load %from"),
        ("longer", "%n: i32)", "%n: i32, %more: i32)"),
        ("renamed", "@twice", "@other"),
        ("unknown", "tt.return", f"{UNKNOWN}\ntt.return"),
        ("stray", "tt.return", "tt.store %from, %w, %mask : !p\ntt.return"),
    ]:
        edit("original.ttir", f"{name}.ttir", old, new)
        check(f"file-{name}", f"diff original.ttir {name}.ttir {launch}")
    check("file-stdin", "diff original.ttir --against -", stdin=Path("added.ttir").read_text())
    check("file-undefined", f"diff unmasked.ttir original.ttir {launch}")
    check("file-nothing-stored", "diff original.ttir added.ttir --arg n=0 --seed 0")
    check("file-save", "diff original.ttir added.ttir --save saved")

    reshape = "tt.reshape %v allow_reorder : tensor<4xf32> ->"
    edit("original.ttir", "shuffled.ttir", f"{product} :", reshape)
    edit("shuffled.ttir", "ordered.ttir", "allow_reorder", "")
    order = "diff ordered.ttir shuffled.ttir --arg out=zeros(4) --arg n=4"
    check("file-order", f"{order} --arg x=[1,2,3,4]")
    check("file-harmless-order", f"{order} --arg x=full(4,7)")
    check("file-all-undetermined", "diff shuffled.ttir ordered.ttir --arg n=4 --seed 0")

    edit("original.ttir", "precise.ttir", product, "tt.precise_divf %k, %v")
    edit("precise.ttir", "rough.ttir", "tt.precise_divf", "arith.divf")
    check("file-loosened", f"diff precise.ttir rough.ttir {launch}")
    hint = "%xs, %i {tt.contiguity = dense<4> : tensor<1xi32>} :"
    edit(
        "original.ttir",
        "still.ttir",
        "%from = tt.addptr %xs, %i",
        "%j = arith.subi %i, %i : tensor<4xi32>\n%from = tt.addptr %xs, %j",
    )
    edit("still.ttir", "hinted.ttir", "%xs, %j :", hint.replace("%i", "%j"))
    check("file-false-hint", f"diff still.ttir hinted.ttir {launch}")

    edit("scalar.ttir", "unfenced.ttir", "gpu.barrier", "")
    check("file-lost-barrier", "diff scalar.ttir unfenced.ttir")
    check("file-warning", "diff unfenced.ttir scalar.ttir")
    check("file-strict", "diff unfenced.ttir scalar.ttir --strict")
    store, load = "tt.store %at, %i : !p", "%old = tt.load %all : !p"
    edit("lanes.ttir", "early.ttir", f"{store}\n  {load}", f"{load}\n  {store}")
    check("file-kernel-at-fault", "diff lanes.ttir early.ttir --arg x=[0,0]")
    edit("count.ttir", "endless.ttir", "cmpi slt", "cmpi ne")
    check("file-later-seed", "diff count.ttir endless.ttir --max-steps 10000")


def logs(check):
    log = dump_log("cuda:90", NEST)
    start = log.index("// -----//", log.index("(tritongpu-fuse-nested-loops)"))
    last = log.rindex("tt.return", 0, start)
    write("nest.log", log)
    write("early.log", log[:start])
    write("cut.log", log[: log.index("tt.store", start)])
    write("gapped.log", f"{log[:last]}{UNKNOWN}\n    {log[last:]}")
    for name in ("nest", "early", "cut", "gapped"):
        check(f"log-{name}", f"diff {name}.log {REVERSED}")
    check("log-gap-alone", f"diff gapped.log {REVERSED} --arg 3=7")
    check("log-against-passes", f"diff nest.log {REVERSED} --against passes -o stages")
    check("log-later-seed", "diff nest.log")
    check("log-on-case", f"diff {NEST} --kernel nest.log {REVERSED} --arg 3=7")
    check("log-bisect", f"diff nest.log {REVERSED} --git-bisect")
    check("log-run", f"run nest.log {REVERSED}")

    header = "// -----// IR Dump Before Pass (pass-{}) ('builtin.module' operation) //----- //"
    stages = enumerate(Path(f"{name}.ttir").read_text() for name in ("scalar", "unfenced"))
    write("doubt.log", "".join(f"{header.format(n)}\nmodule {{\n{ir}}}\n" for n, ir in stages))
    check("log-suspicious", "diff doubt.log")

    write("both.log", dump_log("cuda:80", "docs/double.ttir", ARGMIN))
    check("logs", "diff both.log")
    check("logs-entry", "diff both.log --entry double")
    check("logs-no-entry", "diff both.log --entry absent")
    check("logs-save", "diff both.log --save none")
    check("logs-bisect", "diff both.log --git-bisect")
    check("logs-print", "print both.log")

    write("crash.log", dump_log("cuda:90", DIVIDE))
    check("log-crash", "diff crash.log")
    check("log-crash-unrunnable", "diff crash.log --arg 0=zeros(0)")


@golden
def scenarios(check):
    os.environ.update(NO_TRITON)
    recordings(check)
    files(check)
    logs(check)
