"""Runs all that a Triton makes of Inputs/kernels.py, and checks that the forms of a kernel agree.

So must what `tilecheck print` makes of them, for releases on both sides of each change of ops.

usage: PYTHON_WITH_TRITON every_op.py TILECHECK SCRATCH_FOLDER
"""

# RUN: rm -rf %t && %python %s tilecheck %t

import subprocess
import sys
from itertools import groupby
from pathlib import Path

import numpy as np

binary, folder = sys.argv[1], Path(sys.argv[2])
subprocess.run([sys.executable, Path(__file__).parent / "Inputs/dump.py", folder], check=True)


def run(path):
    values = ["uniform(1024,-2,2)", "randint(1024,0,8,seed=1)", "zeros(1024)", 5]
    if path.name.startswith("host_descriptor"):
        values[1:1] = [10, 30, 32, 1]
    arguments = [f"--arg={index}={value}" for index, value in enumerate(values)]
    done = subprocess.run(
        [binary, "run", path, "--print", *arguments], text=True, stdout=subprocess.PIPE
    )
    assert done.returncode == 0, f"{path}: {done.stdout}"
    buffers = [line.split(" = [")[1] for line in done.stdout.splitlines() if " = [" in line]
    return np.array([float(text) for line in buffers for text in line.rstrip("]").split(",")])


files = sorted(folder.glob("*.ttir"))
assert files
for name, forms in groupby(files, lambda path: path.name.split(".")[0]):
    first, *others = map(run, forms)
    assert len(others) == 3 and np.any(first != 0), name
    for other in others:
        # Triton's passes may regroup a sum.
        np.testing.assert_allclose(other, first, rtol=1e-5, atol=1e-5, err_msg=name)

# What a release cannot say at all.
REFUSED = {
    "3.9": set(),
    "3.4": {"maps", "newest_ops"},
    "3.1": {"maps", "newest_ops", "scaled_dots", "host_descriptor"},
}
for path in sorted(folder.glob("*.optimised.ttir")):
    expected = run(path)
    for release, refused in REFUSED.items():
        printed = path.with_suffix(f".{release}.mlir")
        done = subprocess.run([binary, "print", path, "--for", release, "-o", printed])
        assert done.returncode == (4 if path.name.split(".")[0] in refused else 0), printed
        if done.returncode == 0:
            np.testing.assert_array_equal(run(printed), expected, err_msg=str(printed))
print(f"{len(files)} files ran")
