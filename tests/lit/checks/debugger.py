# `tilecheck debug` and `run --trace`. Expected values are those that Python would compute.
# RUN: %test
import json
import re
from pathlib import Path

import numpy as np
import triton
import triton.language as tl
from launching import folder, frontend, holds, line_of, tilecheck


@triton.jit
def helper(v, k):
    x = v * k
    return x + 1, x


@triton.jit
def kernel(x_ptr, out, n):
    pid = tl.program_id(0)
    offs = pid * 4 + tl.arange(0, 4)
    # fmt: off
    x = tl.load(x_ptr + offs,  # a comment with a (
                mask=offs < n)
    # fmt: on
    first = x
    unused = offs[:, None] * 10 + tl.arange(0, 8)[None, :]  # noqa: F841
    acc = tl.zeros([4], tl.float32)
    for i in range(3):
        x = x * 2 + x
        a, b = helper(x, 2.0)
        acc += a - b + i
    for j in tl.static_range(2):
        acc += j + 1
    if pid == 0:  # noqa: SIM108
        z = acc + 100
    else:
        z = acc - 100
    while pid < 3:
        pid += 2
    half, bad = z.to(tl.bfloat16), 5 // (offs - 1)  # noqa: F841
    tl.store(out + offs, z + first, mask=offs < n)


path = frontend(kernel, "*fp32 *fp32 i32")
launch = {"x_ptr": "iota(6)", "out": "zeros(6)", "n": 6}


def debug(*commands, code=0, flags=(), ir=path, **changes):
    script = "\n".join(commands)
    output = tilecheck(code, "debug", ir, "--grid=2", *flags, commands=script, **launch | changes)
    assert "\x1b" not in output and "(tilecheck)" not in output
    return output


def at(text, function=kernel):
    return "break " + line_of(function, text)


def errors(output):
    return re.findall("^error: (.*)", output, re.MULTILINE)


# Variables, long after their last use, and code that nothing depends on.
output = debug(
    at("tl.store"),
    "program 1",
    "continue",
    *(f"print {name}" for name in ("first", "x", "acc", "z", "pid", "out", "offs[::-2]")),
    *("print unused[1:3, -1]", "print unused[-1][..., 6:]", "p i", "program 0", "c", "p bad"),
)
holds(
    output,
    "program (1, 0, 0), breakpoint 1: " + line_of(kernel, "tl.store"),
    "first: f32[4] = [4, 5, masked(0), masked(0)]",
    "x: f32[4] = [108, 135, masked(0), masked(0)]",
    "acc: f32[4] = [9, 9,",
    "z: f32[4] = [-91, -91,",
    "pid: i32 = 3",
    "out: *f32 = out+0",
    "offs[::-2]: i32[2] = [7, 5]",
    "unused[1:3, -1]: i32[2] = [57, 67]",
    "i32[2] = [76, 77]",
    "no variable `i`",
    "bad: i32[4] = [-5, poison, 5, 2]",
    "ok: 2 programs finished",
)

# A loop's variables on each trip; a name keeps its old value until its statement has run.
holds(
    debug(at("x = x * 2"), "c", "p x", "c 2", "p i", "p x", "stepi 4", "p x", "next", "p x"),
    "x: f32[4] = [0, 1, 2, 3]",
    "i: i32 = 2",
    "x: f32[4] = [0, 9, 18, 27]",
    "arith.addf",
    "x: f32[4] = [0, 9, 18, 27]",
    "x: f32[4] = [0, 27, 54, 81]",
)
holds(debug(at("acc += j"), "c", "p acc", "c", "p acc"), "[6, 6, 6, 6]", "[7, 7, 7, 7]")

# A callee has its own names. `step` enters it, `next` does not, and neither enters tl.zeros.
holds(
    debug(at("a, b ="), "c", "step", "p x", "s", "p x", "bt", "up", "p x", "down", "finish", "p a"),
    line_of(helper, "x = v"),
    "no variable `x`",
    "x: f32[4] = [0, 6, 12, 18]",
    line_of(helper, "return"),
    line_of(kernel, "a, b ="),
    "x: f32[4] = [0, 3, 6, 9]",
    "a: f32[4] = [1, 7, 13, 19]",
)
output = debug(at("tl.zeros"), "c", "step", "next 3", "variables")
holds(output, line_of(kernel, "for i"), line_of(kernel, "acc += a"), "b: f32[4] = [0, 6, 12, 18]")
assert "standard.py" not in output

# The first step runs the first line.
holds(debug("step", "p pid"), "at the start", "pid: i32 = 0")

# Breakpoints hold in every program until one is chosen.
number = line_of(kernel, "pid =").split(":")[1]
holds(
    debug(f"b {number}", "b tt.store", "break", "delete 2", "c", "c", "list", "c", "memory out"),
    "breakpoint 2 at tt.store",
    "program (0, 0, 0), breakpoint 1",
    "program (1, 0, 0), breakpoint 1",
    f"> {number} |     pid = tl.program_id(0)",
    "the launch has finished",
    "out: f32[6] = [109, 110, 111, 112, -87, -86]",
)
holds(debug("b store", "c", "mem out[3]", "si", "mem out[2:]"), "= 0", "[111, 112, 0, 0]")

# A fault stops the launch with its operands at hand, and sets the exit code.
holds(
    debug("c", "p offs", "memory x_ptr[-1]", "step", "quit", code=3, n=7),
    "is out of bounds",
    "program (1, 0, 0), stopped by it",
    "*f32[4] = [x_ptr+4, x_ptr+5, x_ptr+6, x_ptr+7]",
    "offs: i32[4] = [4, 5, 6, 7]",
    "x_ptr[-1]: f32 = 5",
    "error: the launch cannot go on",
)
holds(debug(code=3, n=7), "undefined:")
holds(debug("quit", n=7), "quit before the launch had finished")

holds(
    debug("c", "p x[1]", code=3, flags=["--check-nan"], x_ptr="[0,1e38,0,0,0,0]"),
    "arith.mulf of `x` makes inf",
    "stopped by it",
    "x[1]: f32 = inf",
)

# Saved values are what NumPy reads.
names = {"unused[:, 1::3]": "u", "half": "h", "x_ptr": "x", "pid": "p", "%offs": "c"}
saves = [f'save {value} "{folder}/{name} 1.npy"' for value, name in names.items()]
assert not errors(debug(at("tl.store"), "c", *saves))
saved = {name: np.load(folder / f"{name} 1.npy") for name in names.values()}
assert np.array_equal(saved["u"], (np.arange(4)[:, None] * 10 + np.arange(8))[:, 1::3])
assert saved["h"].dtype == np.float32 and saved["h"].tolist() == [109] * 4
assert saved["x"].tolist() == [0, 1, 2, 3, 4, 5]
assert saved["p"].shape == () and saved["p"] == 4

# Each bad command gets one error, and the session goes on.
bad = ["frob", "print", "p offs[4]", "p offs[0,0]", "p offs[::0]", "p offs[", "p offs[a]", "p %no"]
bad += [
    "b 1",
    "b 9999",
    "b no.py:3",
    "b tt.dot",
    "d 9",
    "program 2",
    "s 0",
    "up",
    "mem n",
    "list x",
]
bad += ["save n", f"save n {path}", f"save n {folder}/no/n.npy", "quit now"]
output = debug("\ufeff# a comment\r", "\r", "next 3\r", *bad, "print n  # still here\r")
assert len(errors(output)) == len(bad), output
holds(output, "n: i32 = 6")

# With the kernel on standard input, commands come from a file.
holds(tilecheck(2, "debug", "-", commands=""), "--commands")
script = folder / "script.txt"
script.write_text("b tt.store\r\nc\r\np z\r\n", encoding="utf-16")
output = tilecheck(0, "debug", "-", "--commands", script, commands=path.read_text(), **launch)
holds(output, "z: f32[4] = [109,")
assert json.loads(debug("c", flags=["--json"]).partition("finished\n")[2])["verdict"] == "agree"

# Without the source file, the IR's own names serve.
moved = folder / "moved.ttir"
moved.write_text(path.read_text().replace("debugger.py", "gone.py"))
holds(
    debug("b tt.store", "c", "p x", "p z", "list", ir=moved), "[0, 27, 54, 81]", "[109,", "cannot"
)

# So they do if it has been edited since.
edited = folder / "edited.py"
edited.write_text("\n" + Path(__file__).read_text())
moved.write_text(path.read_text().replace(__file__, str(edited)))
holds(debug("b tt.store", "c", "p x", ir=moved), "has changed", "[0, 27, 54, 81]")

# IR with no locations has lines and SSA names.
bare = folder / "bare.ttir"
bare.write_text("""tt.func public @bare(%x_ptr: !tt.ptr<f32>, %out: !tt.ptr<f32>, %n: i32) {
  %0 = arith.muli %n, %n : i32
  %1 = arith.addi %0, %n : i32
  tt.return
}""")
holds(debug("b 3", "c", "p %0", "p %1", "s", "p %1", ir=bare), "= 36", "error:", "the end", "= 42")

output = tilecheck(0, "run", path, "--grid=2", "--trace", "--program=1", **launch)
holds(
    output,
    line_of(kernel, "pid =") + ": tt.get_program_id %pid: i32 = 1",
    "f32[4] = [4, 5, masked(0), masked(0)]",
    "i32[4, 8] = [[40, 41, ..., 46, 47], [50,",
    "scf.for",
    "tt.store",
)
assert output.count("tt.get_program_id") == 1
holds(tilecheck(2, "run", path, "--trace", "--program=0,1", **launch), "not a program of the grid")
