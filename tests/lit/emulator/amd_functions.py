# AMD's math library stays within the bounds of docs/functions.md, but for the bugs listed there.
# The last argument is the number of inputs for each function.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t %newest 4096
import sys
from pathlib import Path

from function_sweep import library, ops, write_launch
from harness import answer

folder, newest, lanes = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])


def wrong(python, target, functions, fuses):
    """The functions that have a result out of bounds."""
    flags = "--python", python, "--target", target, "--option", f"enable_fp_fusion={fuses:d}"
    launch = write_launch(folder, functions, lanes)
    result = answer("diff", *launch, "--against", "emulator", "-o", folder / "out", *flags)
    buffers = {each["buffer"] for each in result.get("mismatches", [])}
    assert result["verdict"] == ("mismatch" if buffers else "agree"), result
    return buffers


for python, target, bugs in (
    (newest, "hip:gfx950", {"ocml_i1_f64"}),
    (sys.executable, "hip:gfx942", {"ocml_i1_f64", "tt_precise_sqrt_f32"}),
):
    # Triton cannot compile one of its own symbols for two types in one kernel.
    groups = {}
    for function in [*library(python), *ops()]:
        groups.setdefault(function[1][0], []).append(function)
    assert sum(map(len, groups.values())) > 150
    found = set().union(*(wrong(python, target, each, fuses=False) for each in groups.values()))
    assert found == bugs, (python, found)

# Fusion spoils much of OCML. Of the ops on narrower floats it changes only the last bits of exp.
narrow = [each for each in ops() if each[2] != "f64" and each[0] != "tt.precise_sqrt"]
spoilt = [("math.sin", ("f64",), "f64"), ("__ocml_atanh_f32", ("f32",), "f32")]
found = wrong(sys.executable, "hip:gfx942", narrow + spoilt, fuses=True)
assert found == {"math_sin_f64", "ocml_atanh_f32"}, found
