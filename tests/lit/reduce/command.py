# `reduce --test`, which needs no Triton, and with it each kind of rewrite.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t %corpus
import json
import os
import re
import shutil
import signal
import subprocess
import time

from harness import expect
from reducing import corpus, folder, kernel_of, reduced, saved

no_triton = {**os.environ, "TILECHECK_PYTHON": "/missing"}
case = corpus / "mma-reduce/max_min_tf32_128x16x16_axis1_warps4"
kernel = saved("it's $(a) kernel.ttir", (case / "kernel.ttir").read_text())


def kept(name, source, command):
    result, out = reduced(name, source, "--test", command, env=no_triton)
    return result["ops"]["after"], kernel_of(out), out


# No candidate is tested twice, once the first checks are over.
log = folder / "log"
ops, text, out = kept(
    "dot", kernel, f"cat {{}} $TILECHECK_CASE/case.json | cksum >> {log}; grep -q tt.dot {{}}"
)
assert ops <= 6 and "tensor<16x16xf32> * tensor<16x16xf32>" in text, text
middle = log.read_text().splitlines()[7:-1]
assert len(middle) > 10 and len(set(middle)) == len(middle)
assert not (out / "repro.py").exists()

ops, text, _ = kept("scalar", kernel, "grep -q arith.subf")
assert ops <= 5 and "tensor" not in text, text

# No candidate stores a pointer, though that would be smaller.
twice = saved(
    "twice.ttir",
    """
tt.func public @k(%p: !tt.ptr<f32>, %n: i32) {
  %at = tt.addptr %p, %n : !tt.ptr<f32>, i32
  %x = tt.load %at : !tt.ptr<f32>
  %y = arith.addf %x, %x : f32
  tt.store %p, %y : !tt.ptr<f32>
  tt.return
}""",
)
seen = folder / "seen"
kept("pointers", twice, f"cat {{}} >> {seen}; grep -q tt.addptr {{}} && grep -q tt.store {{}}")
assert "!tt.ptr<!tt.ptr" not in seen.read_text()

# With a case, the launch is kept in step, and shrinks too.
command = 'grep -q tt.load "$1" && tilecheck run "$TILECHECK_CASE" | grep -q "stored to"'
ops, text, out = kept("launch", case, command)
assert ops <= 7 and (out / "inputs.safetensors").stat().st_size < 300, text

# Descriptors stay as Triton's frontend makes them.
copy = saved(
    "copy.ttir",
    """
tt.func public @k(%arg0: !tt.tensordesc<64xf32>, %size: i32, %stride: i64, %out: !tt.ptr<f32>) {
  %one = arith.constant 1 : i64
  %to = tt.make_tensor_descriptor %out, [%size], [%one] : <f32>, <64xf32>
  %x = tt.descriptor_load %arg0[%size] : !tt.tensordesc<64xf32> -> tensor<64xf32>
  tt.descriptor_store %to[%size], %x : !tt.tensordesc<64xf32>, tensor<64xf32>
  tt.return
}""",
)
_, text, _ = kept("copy", copy, "grep -q 'load %arg0' {} && grep -q make_tensor {}")
assert re.search(r"4xf32>+, %arg1: i32, %arg2: i64", text) and "64xf32" not in text, text
assert "[%c1_i64]" in text, text

control = saved(
    "control.ttir",
    """
tt.func private @twice(%x: i64) -> i64 {
  %y = arith.muli %x, %x : i64
  tt.return %y : i64
}
tt.func public @k(%p: !tt.ptr<i64> {tt.divisibility = 16 : i32}, %n: i64, %go: i1) {
  cf.cond_br %go, ^work, ^done
^work:
  %last = scf.while (%i = %n) : (i64) -> i64 {
    %more = arith.cmpi slt, %i, %n : i64
    scf.condition(%more) %i : i64
  } do {
  ^bb0(%i: i64):
    %sums:2 = scf.for %j = %i to %n step %n iter_args(%a = %i, %b = %n) -> (i64, i64) : i64 {
      %c = scf.if %go -> i64 {
        %d = tt.call @twice(%a) : (i64) -> i64
        %e = "future.op"(%d) {mode = #future.mode<fast>} : (i64) -> i64
        scf.yield %e : i64
      } else {
        scf.yield %b : i64
      }
      scf.yield %c, %j : i64, i64
    }
    scf.yield %sums#0 : i64
  }
  tt.store %p, %last, %go : !tt.ptr<i64>
  cf.br ^done
^done:
  tt.return
}""",
)
ops, text, _ = kept("control", control, "grep -q future.op {} && grep -q arith.muli {}")
assert ops == 5 and "future.op" in text, text
assert "i64" not in text and "divisibility" not in text, text

# A step or a divisor is not made 0, though that would save an op.
steps = saved(
    "steps.ttir",
    """
tt.func public @k(%p: !tt.ptr<i32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c2 = arith.constant 2 : i32
  scf.for %i = %c0 to %n step %c2 : i32 {
    %half = arith.divsi %i, %c2 : i32
    tt.store %p, %half : !tt.ptr<i32>
  }
  tt.return
}""",
)
for use in ("step %c", "divsi %.*, %c"):
    _, text, _ = kept(use[:4], steps, f"grep -q 'constant 0' {{}} && grep -q '{use}' {{}}")
    assert not re.search(f"{use}0", text), text

# A scaled dot shrinks with its scales, so each still serves 32 numbers. An e2m1 is half a byte.
scaled = saved(
    "scaled.ttir",
    """
tt.func public @k(%p: !tt.ptr<f32>) {
  %a = arith.constant dense<1.0> : tensor<64x128xf16>
  %b = arith.constant dense<2> : tensor<64x32xi8>
  %s = arith.constant dense<127> : tensor<32x4xi8>
  %c = arith.constant dense<0.0> : tensor<64x32xf32>
  %d = tt.dot_scaled %a, %b scale %s, %c lhs = fp16 rhs = e2m1 {fastMath = false}
    : tensor<64x128xf16> * tensor<64x32xi8>, tensor<32x4xi8> -> tensor<64x32xf32>
  %q = tt.splat %p : !tt.ptr<f32> -> tensor<64x32x!tt.ptr<f32>>
  tt.store %q, %d : tensor<64x32x!tt.ptr<f32>>
  tt.return
}""",
)
_, text, _ = kept("scaled", scaled, "grep -q 'dot_scaled.* scale '")
assert "tensor<16x32xf16> * tensor<16x16xi8>, tensor<16x1xi8>" in text, text

# A command that reads an older release's syntax gets that.
old = saved(
    "old.ttgir",
    """
#row = #triton_gpu.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4],
                            order = [0]}>
#two = #triton_gpu.blocked<{sizePerThread = [2], threadsPerWarp = [32], warpsPerCTA = [4],
                            order = [0]}>
module attributes {"triton_gpu.num-warps" = 4 : i32} {
  tt.func public @k() {
    %i = tt.make_range {start = 0 : i32, end = 64 : i32} : tensor<64xi32, #row>
    %j = triton_gpu.convert_layout %i : tensor<64xi32, #row> -> tensor<64xi32, #two>
    %k = arith.addi %j, %j : tensor<64xi32, #two>
    tt.return
  }
}""",
)
ops, text, _ = kept(
    "old", old, "grep -q triton_gpu.blocked {} && grep -q make_range {} && grep -q addi {}"
)
assert ops == 5 and text.count("triton_gpu.blocked") == 1, text

looping = saved(
    "looping.ttir",
    """tt.func public @k(%p: !tt.ptr<i32>, %n: i32) {
  %square = arith.muli %n, %n : i32
  cf.br ^again(%n, %square : i32, i32)
^again(%i: i32, %unused: i32):
  %next = arith.addi %i, %n : i32
  %more = arith.cmpi slt, %next, %n : i32
  cf.cond_br %more, ^again(%next, %i : i32, i32), ^done
^done:
  tt.return
^lost:
  cf.br ^lost
}""",
)
for name, command in [
    ("quoted", "grep -q cond_br '{}'"),
    ("nested", "sh -c 'grep -q cond_br {}'"),
    ("awk", "awk '$1 == \"cf.cond_br\" { found = 1 } END { exit !found }'"),
]:
    ops, text, _ = kept(name, looping, command)
    assert ops <= 5 and "i32" not in text, text

out = folder / "refused"
result = expect(
    "error", "exit status 3", "reduce", kernel, "--test", "echo why; exit 3 #", "-o", out
)
assert "why" in result["detail"], result
expect("error", "no such folder", "reduce", kernel, "--test", "grep -q tt", "-o", out / "inner")
finding = shutil.copytree(next(corpus.glob("findings/*")), folder / "finding")
expect("error", "holds other files", "reduce", kernel, "--test", "grep -q tt", "-o", finding)
flaky = f"grep -q tt.dot {{}} && echo >> {folder}/count && test $(wc -l < {folder}/count) != 2"
for message, command in [
    ("cannot run this command", "no-such-program"),
    ("cannot run this command", "if then"),
    ("does not accept the input", "grep -q absent"),
    ("accepts an empty file", "true"),
    ("flaky", flaky),
    ("gone once the IR is printed again", "grep -q '#loc'"),
]:
    expect("error", message, "reduce", kernel, "--test", command, "-j", "1", "-o", out)
    assert not out.exists()
expect("error", "is never changed", "reduce", case, "--test", "grep -q tt", "-o", case)
expect("error", "holds other files", "reduce", case, "--test", "grep -q tt", "-o", folder)

# The best case so far is on disk while it runs, and Ctrl-C keeps it.
out, gate = folder / "stopped", folder / "gate"
command = (
    f"grep -q tt.dot {{}} && while test -e {out}/case.json -a ! -e {gate}; do sleep 0.05; done"
)
words = ["tilecheck", "reduce", kernel, "--test", command, "-o", out, "--json"]
with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
    while not (out / "case.json").exists():
        assert process.poll() is None
        time.sleep(0.02)
    assert "tt.dot" in kernel_of(out)
    process.send_signal(signal.SIGINT)
    gate.touch()
    result = json.loads(process.stdout.read())
assert result["message"].startswith("interrupted") and result["ops"]["after"] > 6, result
assert "tt.dot" in (out / "report.md").read_text()
