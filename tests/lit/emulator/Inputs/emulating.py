"""What the tests of `--against emulator` share. They see no GPU, whatever the machine has."""

import json
import os
import re
import sys
from pathlib import Path

from harness import answer, expect

folder, corpus = map(Path, sys.argv[1:3])
ring = Path(__file__).with_name("ring.ttir")
ring_launch = "--arg", "ring=iota(32)", "--arg", "out=zeros(512)"
var_mean = corpus / "var_mean/fp32_4x512_axis1_warps8"

os.environ["TILECHECK_CUDA_LIBRARY"] = os.environ["TILECHECK_HIP_LIBRARY"] = "/missing"
os.environ["TMPDIR"] = str(folder)
no_triton = os.environ | {"TILECHECK_PYTHON": "/missing"}


def saved(name, text, encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


def compiled(case, target="cuda:90"):
    """The folder that `tilecheck compile` writes."""
    out = folder / f"{case.name}-{target.split(':')[1]}"
    expect("agree", "compiled", "compile", case, "--target", target, "-o", out)
    return out


def ptx_of(case, target="cuda:90"):
    return (compiled(case, target) / "kernel.ptx").read_text()


def stage_of(result):
    return "amdgcn" if "amdgcn_line" in result else "ptx"


def cited(result):
    """The line of code that a verdict names, from the file that it names."""
    file, line = (result[f"{stage_of(result)}_{key}"] for key in ("file", "line"))
    assert f"{file}:{line}" in result["message"], result
    return Path(file).read_text().splitlines()[line - 1]


def damaged(case, ptx, pattern, replacement, *flags, count=1):
    text, changes = re.subn(pattern, replacement, ptx, count=count)
    assert changes, pattern
    return answer("diff", case, "--ptx", saved("damaged.ptx", text), *flags, env=no_triton)


def check_fault(result, fault, instruction, verdict="mismatch"):
    signature = f"{fault} in the {stage_of(result).upper()}"
    assert (result["verdict"], result.get("signature")) == (verdict, signature), result
    assert re.search(instruction, cited(result)), result
    assert re.search(r"\.py:\d+", result["source_line"]), result
    assert result["source_line"] in result["detail"], result


def tensors(path):
    """The bytes of each tensor in a safetensors file."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:start])
    header.pop("__metadata__", None)
    return {name: data[start:][slice(*each["data_offsets"])] for name, each in header.items()}
