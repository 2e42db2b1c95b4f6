"""Inputs, machines and builds of Triton for the scenarios. Paths start at the working folder."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tritons import write_python

DOUBLE = "docs/double.ttir --grid 2 --arg x=iota(6) --arg out=zeros(6) --arg n=6"
NEST = "lit/passes/Inputs/nest.ttir"
REVERSED = "--arg 0=full(2,9) --arg 1=2 --arg 2=5 --arg 3=2"
DIVIDE = "lit/passes/Inputs/divide.ttir"
ARGMIN = "lit/passes/Inputs/argmin.ttir"
RING = "lit/emulator/Inputs/ring.ttir --arg ring=iota(32) --arg out=zeros(512)"
RECORDED = "corpus/var_mean/fp32_4x512_axis1_warps8"
WRONG_PASS = "corpus/findings/unroll-reversed-bounds"
WRONG_PTX = "corpus/findings/negative-remainder-as-contiguous"
WRONG_RECORDING = "corpus/findings/ptxas-or-as-addition"
AMD_CRASH = "corpus/findings/amd-select-of-pointers"
LATE_CRASH = "corpus/findings/amd-buffer-exchange"
MENDED_CRASH = "corpus/findings/partition-dot-in-branch"

NO_TRITON = {"TILECHECK_PYTHON": "/missing"}
MOCK_CUDA = Path(os.environ["GOLDEN_MOCK_CUDA"])
AMD_GPU = {"TILECHECK_HIP_LIBRARY": str(MOCK_CUDA.with_name("libMockHip.so"))}

# A patch for `triton`.
MISALIGNING = r"""import re
from triton.backends.nvidia.compiler import CUDABackend
make_ptx = CUDABackend.make_ptx
CUDABackend.make_ptx = lambda *all: re.sub(r"(st\.global.*\+ )0", r"\g<1>2", make_ptx(*all))
"""


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def edit(source, path, old, new):
    text = Path(source).read_text()
    assert old in text, (source, old)
    write(path, text.replace(old, new))


def copy(case, path, **finding):
    """A copy of a case. Keywords make its finding.json."""
    shutil.copytree(case, path)
    if finding:
        write(f"{path}/finding.json", json.dumps(finding))


def prepare(command, env=None):
    """Runs a command that is only a step towards a scenario."""
    words = ["tilecheck", *shlex.split(command)]
    subprocess.run(words, env=os.environ | (env or {}), capture_output=True, check=True)


def triton(name, patch):
    """Makes NAME/python, whose Triton is patched."""
    write_python(Path(name).absolute(), patch)


def ptxas(name, script):
    """The environment for a stand-in for ptxas. `$last` is its output."""
    version = 'case "$*" in *--version*) echo "release 12.8"; exit; esac'
    write(name, f"#!/bin/sh\n{version}\nfor last; do :; done\n{script}\n")
    Path(name).chmod(0o755)
    return {"TRITON_PTXAS_PATH": str(Path(name).absolute())}


def broken_ptxas(action="echo 'ptxas fatal   : no good' >&2; exit 1"):
    """It lets through the trivial kernel with which tilecheck tries the set-up."""
    trivial = 'for f; do case "$f" in *.ptx) cat "$f";; esac; done | grep -q "entry trivial"'
    return ptxas("broken-ptxas", f'if {trivial}; then echo binary > "$last"; else {action}; fi')


def mock_gpu(sizes=(8, 8, 8, 8)):
    """The mock driver, which takes the sizes of the parameters for a binary."""
    binary = "".join(f"\\{size:03o}" for size in sizes)
    env = ptxas(f"ptxas-{len(sizes)}", f"""printf '{binary}' > "$last" """)
    return env | {"TILECHECK_CUDA_LIBRARY": str(MOCK_CUDA)}


def poke(case, stored=7, index=1, name="poke", before=""):
    """A case that stores to p[index]. On the mock driver, the name says what a kernel does: `poke`
    stores a 7, `fault` faults and `hang` hangs."""
    kernel = f"""tt.func public @{name}(%p: !tt.ptr<i8>, %n: i64) {{
  %at = tt.addptr %p, %n : !tt.ptr<i8>, i64
  %value = arith.constant {stored} : i8
  {before}
  tt.store %at, %value : !tt.ptr<i8>
  tt.return
}}
"""
    write(f"{case}/kernel.ttir", kernel)
    header = json.dumps({"p": {"dtype": "I8", "shape": [4], "data_offsets": [0, 4]}}).encode()
    tensors = len(header).to_bytes(8, "little") + header + bytes(4)
    Path(case, "inputs.safetensors").write_bytes(tensors)
    arguments = [{"buffer": "p"}, {"value": index}]
    launch = {"format": 1, "kernel": "kernel.ttir", "grid": [1], "args": arguments}
    write(f"{case}/case.json", json.dumps(launch))


# For `poke`: a missing barrier, which is a warning; and an op that tilecheck does not know.
UNFENCED = """tt.store %p, %value : !tt.ptr<i8>
  %old = tt.load %p : !tt.ptr<i8>
  tt.store %at, %old : !tt.ptr<i8>"""
UNKNOWN = '"new.op"() : () -> ()'


def small_kernels():
    """Makes original.ttir, scalar.ttir, lanes.ttir and count.ttir."""
    subprocess.run(["split-file", "lit/passes/two_files.test", "tmp/parts"], check=True)
    shutil.copytree("tmp/parts", ".", dirs_exist_ok=True)


def dump_log(target, *kernels, dumps=True):
    """What plain Triton prints as it compiles."""
    command = [sys.executable, "lit/passes/Inputs/plain_triton.py", target, *kernels]
    env = os.environ | {"MLIR_ENABLE_DUMP": str(int(dumps)), "TRITON_CACHE_DIR": "tmp/cache"}
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False).stderr
