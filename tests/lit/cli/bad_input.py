# Bad input gets exit 2 and a message that names the place, and leaves no file behind.
# RUN: rm -rf %t && env PYTHONPATH=%S/Inputs %python %s %corpus/var_mean/fp32_13x100_axis1_warps4 %t
import functools
import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

from harness import expect

original, scratch = map(Path, sys.argv[1:])
case, output = scratch / "case", scratch / "out.safetensors"
settings = json.loads((original / "case.json").read_text())


def refused(name, content, *texts):
    shutil.copytree(original, case, dirs_exist_ok=True)
    (case / name).write_bytes(content)
    for words in (("run", case, "-o", output), ("diff", case, "--against", "recorded")):
        for text in (name, *texts):
            expect("error", text, *words)
    assert [path.name for path in scratch.iterdir()] == ["case"]


def changed(**keys):
    return json.dumps({**settings, **keys}).encode()


refused("case.json", changed(format=2), "format")
refused("case.json", changed(args=settings["args"][:-1]), "argument")
refused("case.json", changed(args=[{"value": 1.5}, *settings["args"][1:]]), "args[0]")
refused("case.json", changed()[:-9])
refused("case.json", changed(target="hopper"), "hopper")
misspelt = {**settings["args"][0], "ofset": 16}
refused("case.json", changed(args=[misspelt, *settings["args"][1:]]), "ofset")
refused("inputs.safetensors", (original / "inputs.safetensors").read_bytes()[:-1])
refused("kernel.ttir", (original / "kernel.ttir").read_bytes().replace(b"tt.load %", b"tt.load %_"))

shutil.copytree(original, case, dirs_exist_ok=True)
expect("error", "part of the input", "run", case, "-o", case / "inputs.safetensors")
expect("error", "missing/out", "run", case, "-o", scratch / "missing/out")
expect("error", "--grid", "run", case, "--grid", "two")
expect("error", "not a positive number", "run", case, "--max-steps", "-1")
expect("error", "--target", "run", case, "--target", "hopper")
expect("error", "neither gpu, recorded, emulator or passes", "diff", case, "--against", "tpu")
expect("error", "--record", "diff", case, "--against", "recorded", "--record")
expect("error", "/missing", "compile", case, "--target", "cuda:90", "--python", "/missing")
expect("error", f"{case}/bin/python", "compile", case, "--target", "cuda:90", "--python", case)
expect("error", f"`tilecheck replay {scratch}`", "diff", scratch)
no_gpu = {**os.environ, "TILECHECK_CUDA_LIBRARY": "/missing", "TILECHECK_HIP_LIBRARY": "/missing"}
expect("error", "--against emulator and", "diff", case, "--against", "gpu", env=no_gpu)
for words in (("cuda:91",), ("cuda:91", "--against", "passes"), ("cuda:199",)):
    expect("error", "not even a trivial kernel", "diff", case, "--target", *words)
for name in ("run", "diff", "reduce", "report", "doctor"):
    text = subprocess.check_output(["tilecheck", name, "--help"], text=True)
    assert f"Example:\n  tilecheck {name} " in text, text
    assert ("\n  1 " in text) == (name == "diff"), text
expect("agree", "with no Triton, these work: run, debug", "doctor", "--python", "/missing")
expect("error", "run --help", "run", case, "--frobnicate")
expect("error", "empty", "diff", case, "--kernel", "")
expect("error", "true or false", "diff", case, "--option", "enable_fp_fusion=no")
expect("error", "power of two", "run", case, "--option", "num_warps=3")
other = shutil.copyfile(case / "kernel.ttir", case / "other.ttir")
expect("error", "part of the input", "run", case, "--kernel", other, "-o", case / "kernel.ttir")
expect("error", "own kernel", "diff", case, "--kernel", other, "--record")
expect("error", "not a command", "frobnicate")
for start in ("import triton", '"""Adds."""', "# Adds.\n@triton.jit"):
    (case / "add.py").write_text(f"{start}\ndef add(x):\n    pass\n")
    expect("error", "python -m tilecheck", "diff", case / "add.py")

# A kernel that fails half-way leaves the output as it was.
output.write_text("earlier")
expect("undefined", "out of bounds", "run", case, "--arg", "0=zeros(5)", "-o", output)
assert output.read_text() == "earlier"

# So does one whose output cannot be written whole.
limit = functools.partial(resource.setrlimit, resource.RLIMIT_FSIZE, (16, 16))
done = subprocess.run(
    ["tilecheck", "run", case, "-o", output], preexec_fn=limit, capture_output=True, check=False
)
assert done.returncode == 2 and output.read_text() == "earlier", done
assert sorted(path.name for path in scratch.iterdir()) == ["case", output.name]
