# A pass loses precision though it leaves no more approximate ops than there were.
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


def blamed(bodies, divisors):
    log = folder / "passes.log"
    log.write_text("".join(dump(f"pass-{index}", body) for index, body in enumerate(bodies)))
    buffers = ["uniform(64,1,2)", divisors, "zeros(64)", "zeros(64)"]
    arguments = [f"--arg={index}={buffer}" for index, buffer in enumerate(buffers)]
    command = [tilecheck, "diff", log, "--grid=1", "--json", *arguments]
    verdict = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    assert verdict["verdict"] == "mismatch", verdict
    return verdict["pass"]


# A division by 2 is exact in either form, so only a further launch shows the loss.
assert blamed([PRECISE, MERGED], "full(64,2)") == "pass-0"
# The next pass undoes it.
assert blamed([PRECISE, MERGED, PRECISE], "uniform(64,1,2)") == "pass-0"
