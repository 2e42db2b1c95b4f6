# A pass loses precision or an order, which no single result of the given launch shows.
# RUN: %python %s %tilecheck %t
import json
import subprocess
import sys
from pathlib import Path

tilecheck, folder = sys.argv[1], Path(sys.argv[2])
folder.mkdir(exist_ok=True)

TILE, POINTERS = "tensor<64xf32>", "tensor<64x!tt.ptr<f32>>"
PRECISE = f"""%u = tt.precise_divf %a, %b : {TILE}
%once = arith.divf %b, %a : {TILE}
%twice = arith.divf %b, %a : {TILE}
%v = arith.addf %once, %twice : {TILE}"""
MERGED = f"""%u = arith.divf %a, %b : {TILE}
%once = arith.divf %b, %a : {TILE}
%v = arith.addf %once, %once : {TILE}"""


def dump(before, body):
    pointers = "\n".join(
        f"%{name}s = tt.splat %{name} : !tt.ptr<f32> -> {POINTERS}\n"
        f"%{name}p = tt.addptr %{name}s, %i : {POINTERS}, tensor<64xi32>"
        for name in "xyop"
    )
    return f"""// -----// IR Dump Before Pass ({before}) ('builtin.module' operation) //----- //
module {{
tt.func public @k({", ".join(f"%{name}: !tt.ptr<f32>" for name in "xyop")}) {{
%i = tt.make_range {{start = 0 : i32, end = 64 : i32}} : tensor<64xi32>
{pointers}
%a = tt.load %xp : {POINTERS}
%b = tt.load %yp : {POINTERS}
{body}
tt.store %op, %u : {POINTERS}
tt.store %pp, %v : {POINTERS}
tt.return
}}
}}

"""


def judged(bodies, first, second):
    log = folder / "passes.log"
    log.write_text("".join(dump(f"pass-{index}", body) for index, body in enumerate(bodies)))
    buffers = [first, second, "zeros(64)", "zeros(64)"]
    arguments = [f"--arg={index}={buffer}" for index, buffer in enumerate(buffers)]
    command = [tilecheck, "diff", log, "--grid=1", "--json", *arguments]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


def blamed(bodies, divisors):
    verdict = judged(bodies, "uniform(64,1,2)", divisors)
    assert verdict["verdict"] == "mismatch", verdict
    return verdict["pass"]


# A division by 2 is exact in either form, so only a further launch shows the loss.
assert blamed([PRECISE, MERGED], "full(64,2)") == "pass-0"
# The next pass undoes it.
assert blamed([PRECISE, MERGED, PRECISE], "uniform(64,1,2)") == "pass-0"


def choice(if_large, otherwise):
    return f"""%limit = arith.constant dense<50.0> : {TILE}
%large = arith.cmpf ogt, %a, %limit : {TILE}
%precise = tt.precise_divf %a, %b : {TILE}
%fast = arith.divf %a, %b : {TILE}
%u = arith.select %large, {if_large}, {otherwise} : tensor<64xi1>, {TILE}
%v = arith.addf %a, %b : {TILE}"""


# The ops stay, but large values now get the approximate quotient.
assert blamed([choice("%precise", "%fast"), choice("%fast", "%precise")], "normal(64)") == "pass-0"


def argmax(tie, order="%x1: f32, %i1: i32, %x2: f32, %i2: i32"):
    return f"""%best:2 = "tt.reduce"(%a, %i) <{{axis = 0 : i32}}> ({{
^bb0({order}):
%above = arith.cmpf ogt, %x1, %x2 : f32
%equal = arith.cmpf oeq, %x1, %x2 : f32
%earlier = arith.cmpi slt, %i1, %i2 : i32
%first = arith.andi %equal, %earlier : i1
%wins = arith.ori %above, {tie} : i1
%value = arith.select %wins, %x1, %x2 : f32
%index = arith.select %wins, %i1, %i2 : i32
tt.reduce.return %value, %index : f32, i32
}}) : ({TILE}, tensor<64xi32>) -> (f32, i32)
%place = arith.sitofp %best#1 : i32 to f32
%u = tt.splat %place : f32 -> {TILE}
%v = tt.splat %best#0 : f32 -> {TILE}"""


# Only equal values show that the rule for ties is gone.
lost = judged([argmax("%first"), argmax("%equal")], "normal(64)", "zeros(64)")
assert lost["verdict"] == "inconclusive" and lost["suspicious"], lost
# To swap a combiner's arguments is legal, so the pass that does it is not blamed alone.
SWAPPED = "%x2: f32, %i2: i32, %x1: f32, %i1: i32"
legal = judged([argmax("%first"), argmax("%first", SWAPPED)], "full(64,1)", "zeros(64)")
assert legal["verdict"] == "agree", legal
both = [argmax("%first"), argmax("%equal"), argmax("%equal", SWAPPED)]
assert "pass-0" in judged(both, "full(64,1)", "zeros(64)")["message"]
