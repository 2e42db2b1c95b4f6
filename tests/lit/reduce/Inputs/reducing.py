"""What the tests of `reduce` share."""

import json
import subprocess
import sys
from pathlib import Path

from harness import expect
from triton._C.libtriton import ir

folder, corpus = map(Path, sys.argv[1:3])
bugs = Path(__file__).parents[2] / "passes/Inputs"


def count_ops(path):
    """By Triton's own count."""
    context = ir.context()
    ir.load_dialects(context)
    ops = []
    ir.parse_mlir_module(str(path), context).walk(ops.append)
    return len(ops)


def saved(name, text):
    (folder / name).write_text(text)
    return folder / name


def reduced(name, source, *flags, env=None):
    """The answer and the folder. The input must be as it was."""
    files = sorted(source.iterdir()) if source.is_dir() else [source]
    before = [file.read_bytes() for file in files]
    result = expect("agree", "reduced", "reduce", source, "-o", folder / name, *flags, env=env)
    assert before == [file.read_bytes() for file in files]
    return result, folder / name


def kernel_of(out):
    return (out / json.loads((out / "case.json").read_text())["kernel"]).read_text()


def shown_by_repro(out):
    """What repro.py prints, away from its folder and with no tilecheck. It must fail."""
    script = saved("alone.py", (out / "repro.py").read_text())
    done = subprocess.run(
        [sys.executable, "-I", script], capture_output=True, text=True, env={}, check=False
    )
    assert done.returncode != 0, done
    return done.stdout + done.stderr
