"""usage: seeds.py FOLDER  Writes first inputs for the fuzzer, made of the project's own files."""

import json
import re
import sys
from pathlib import Path

import numpy as np

root = Path(__file__).parents[2]
LONGEST = 12_000


def kernels():
    """Whole small files, and each module or function that a test holds."""
    for path in sorted([*root.glob("corpus/*/*/kernel.ttir"), *root.glob("tests/lit/**/*.t*")]):
        text = path.read_text()
        aliases = "".join(re.findall(r"^[#!](?!loc)[\w.]+ =.*\n", text, re.MULTILINE))
        yield from re.split(r"^//--- .*\n", text, flags=re.MULTILINE)
        for function in re.findall(
            r"^(?:module|tt\.func|func).*?^}", text, re.MULTILINE | re.DOTALL
        ):
            yield aliases + function


def pastes(text):
    yield f'x = f"""\n{text.replace("{", "{{").replace("}", "}}")}"""'
    yield "".join(f"[0] {line}\n" for line in re.findall(".{1,50}", text))
    yield repr(text)
    yield f"// -----// IR Dump Before CSE (cse) //----- //\n{text}\n" * 2
    resources = 'external_resources: {mlir_reproducer: {pipeline: "a{num-warps=4 target=cuda:90}"}}'
    yield f"Assertion `x' failed.\n{text}\n{{-# {resources} #-}}\n"


ir, files = Path(sys.argv[1]) / "ir", Path(sys.argv[1]) / "files"
for folder in (ir, files):
    folder.mkdir(parents=True, exist_ok=True)
texts = [text for text in kernels() if len(text) < LONGEST]
for number, text in enumerate([*texts, *pastes((root / "docs/double.ttir").read_text())]):
    (ir / f"seed{number}").write_text(text)

for number, path in enumerate(sorted(root.glob("corpus/*/*/*.safetensors"))):
    if path.stat().st_size < LONGEST // 4:
        (files / f"tensors{number}").write_bytes(path.read_bytes())
for number, dtype in enumerate(["<f4", ">i2", "?", "<u8", "<f2"]):
    np.save(files / f"array{number}", np.asfortranarray(np.ones((2, 3), dtype)))
arguments = [{"buffer": "x", "offset": 4, "padding": "nan"}, {"value": 3}, {"value": "-inf"}]
case = {"format": 1, "kernel": "kernel.ttir", "entry": "k", "grid": [2, 1], "args": arguments}
case |= {"target": "cuda:90", "options": {"num_warps": 4}, "recorded": {"triton": "3.6.0"}}
(files / "case").write_text(json.dumps(case))
