# `diff --against gpu` from end to end, on the mock driver: its kernel `poke` writes a 7.
# RUN: rm -rf %t && env PYTHONPATH=%S/Inputs %python %s %t %mock_cuda
import hashlib
import json
import os
import struct
import sys
from pathlib import Path

from harness import expect

folder = Path(sys.argv[1])
with_gpu = {**os.environ, "TILECHECK_CUDA_LIBRARY": sys.argv[2], "TILECHECK_PYTHON": "/missing"}
without_gpu = {
    **os.environ,
    "TILECHECK_CUDA_LIBRARY": "/missing",
    "TILECHECK_HIP_LIBRARY": "/missing",
}


def make_case(name, behaviour, stored=7, index=1):
    """A case whose IR stores `stored`, and the flags that launch the mock's `behaviour` for it."""
    case = folder / name
    (case / "compiled").mkdir(parents=True)
    kernel = f"""tt.func public @{behaviour}(%p: !tt.ptr<i8>, %n: i64) {{
      %at = tt.addptr %p, %n : !tt.ptr<i8>, i64
      %value = arith.constant {stored} : i8
      tt.store %at, %value : !tt.ptr<i8> loc("poke.py":3:4)
      tt.return
    }}"""
    (case / "kernel.ttir").write_text(kernel)
    header = json.dumps({"p": {"dtype": "I8", "shape": [4], "data_offsets": [0, 4]}}).encode()
    (case / "inputs.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + bytes(4))
    arguments = [{"buffer": "p"}, {"value": index}]
    launch = {"format": 1, "kernel": "kernel.ttir", "grid": [1], "args": arguments}
    (case / "case.json").write_text(json.dumps(launch))

    expect("agree", "compiled", "compile", case, "--target", "cuda:90", "-o", case / "compiled")
    metadata = json.loads((case / "compiled/kernel.json").read_text())
    binary = bytes(metadata["parameter_bytes"])
    metadata["binary_sha256"] = hashlib.sha256(binary).hexdigest()
    (case / "compiled/kernel.cubin").write_bytes(binary)
    (case / "compiled/kernel.json").write_text(json.dumps(metadata))
    return case, "--compiled", case / "compiled"


right = make_case("right", "poke")
expect("error", "no recording", "diff", right[0], "--against", "recorded")
assert expect("agree", "1 exact", "diff", right[0], env=without_gpu)["against"] == "emulator"
expect("error", "/missing", "diff", right[0], "--against", "gpu", env=without_gpu)
expect("error", "/missing", "diff", right[0], "--against", "gpu", env=with_gpu)
expect(
    "error",
    "does not run",
    "diff",
    right[0],
    "--against",
    "gpu",
    "--target",
    "cuda:100",
    env=with_gpu,
)
expect("agree", "1 exact", "diff", *right, "--record", env=with_gpu)
result = expect("agree", "1 exact", "diff", right[0], env=without_gpu)
assert result["against"] == "recorded" and result["origin"]["target"] == "cuda:90", result

result = expect(
    "mismatch", "p[1] is 7, but must be 8", "diff", *make_case("wrong", "poke", 8), env=with_gpu
)
(wrong,) = result["mismatches"]
assert (wrong["buffer"], wrong["count"]) == ("p", 1), wrong
assert wrong["first"]["legal"] == ["8", "8"] and wrong["first"]["store"] == "poke.py:3:4", wrong

expect("crash", "failed on the GPU", "diff", *make_case("fault", "fault"), env=with_gpu)
expect(
    "crash", "0.1 s", "diff", *make_case("hang", "hang"), "--launch-timeout", "0.1", env=with_gpu
)

# A kernel that is itself at fault is never launched, and so never blamed on the compiler.
stray = make_case("stray", "poke", index=4)
expect("undefined", "out of bounds", "diff", *stray, "--record", env=with_gpu)
assert not (stray[0] / "outputs.safetensors").exists()

# With Triton at hand, the passes say where a wrong result was made. The mock takes the sizes of the
# parameters for a binary, so a stand-in for ptxas writes those.
ptxas = folder / "ptxas"
ptxas.write_text("""#!/bin/sh
case "$*" in *--version*) echo "release 12.8"; exit; esac
for last; do :; done
printf '\\010\\010\\010\\010' > "$last"
""")
ptxas.chmod(0o755)
with_both = {**os.environ, "TILECHECK_CUDA_LIBRARY": sys.argv[2], "TRITON_PTXAS_PATH": str(ptxas)}
result = expect("mismatch", "must be 8", "diff", folder / "wrong", env=with_both)
assert result["below_ttgir"] and "pass" not in result and result["ptx"] == "right", result

ring = Path(__file__).parents[1] / "emulator/Inputs/ring.ttir"
launch = "--arg", "ring=iota(32)", "--arg", "out=zeros(512)"
result = expect("mismatch", "wrong", "diff", ring, *launch, env=with_both)
assert result["against"] == "gpu" and result["ptx"] == "wrong", result

# The inner loop runs no trips, unless the pinned Triton flattens the nest.
(folder / "wrong/kernel.ttir").write_text("""tt.func public @poke(%p: !tt.ptr<i8>, %n: i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %end = arith.subi %zero, %n : i64
  scf.for %row = %zero to %n step %one : i64 {
    %first = arith.muli %row, %n : i64
    %sum = scf.for %i = %n to %end step %one iter_args(%s = %first) -> (i64) : i64 {
      %next = arith.xori %s, %i : i64
      scf.yield %next : i64
    }
    %byte = arith.trunci %sum : i64 to i8
    %at = tt.addptr %p, %n : !tt.ptr<i8>, i64
    tt.store %at, %byte : !tt.ptr<i8>
  } {tt.flatten}
  tt.return
}""")
result = expect("mismatch", "is 7, but must be 0", "diff", folder / "wrong", env=with_both)
assert result["pass"] == "tritongpu-fuse-nested-loops" and "below_ttgir" not in result, result

# What is wrong only on the GPU is reduced there. The mock needs the name and both parameters.
padded = folder / "padded.ttir"
padded.write_text("""tt.func public @poke(%p: !tt.ptr<i8>, %n: i64) {
  %at = tt.addptr %p, %n : !tt.ptr<i8>, i64
  %old = tt.load %at : !tt.ptr<i8>
  %three = arith.constant 3 : i8
  %sum = arith.addi %old, %three : i8
  %square = arith.muli %sum, %sum : i8
  tt.store %at, %square : !tt.ptr<i8>
  tt.return
}""")
words = ["reduce", folder / "wrong", "--kernel", padded, "-o", folder / "reduced"]
result = expect("agree", "reduced 9 ops", *words, env=with_both)
assert result["against"] == "gpu" and result["ops"]["after"] <= 6, result
expect("mismatch", "is 7", "diff", folder / "reduced", env=with_both)
