"""Has the installed Triton judge what tilecheck prints of the TTGIR that this Triton makes.

usage: PYTHON_WITH_TRITON round_trip.py TILECHECK SCRATCH_FOLDER

From custom form and from generic form, Triton must read the printed text as the module that it
began with.
"""

# RUN: rm -rf %t && %python %s tilecheck %t | FileCheck %s
# CHECK: round trips, with {{.*}}amdg.buffer_load {{.*}}nvws.aref.get.enter {{.*}}rocdl.s.setprio
# CHECK-SAME: ttg.memdesc_subslice {{.*}}ttg.warp_specialize
# CHECK-SAME: ttng.tc_gen5_mma {{.*}}ttng.warp_group_dot

import difflib
import re
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "Inputs"))
from stages import RELEASE, backend_for, ir, write_stages

binary, folder = sys.argv[1], Path(sys.argv[2])


def reading_of(text, generic=False):
    """What Triton prints of `text`, with no locations, and no names made from them."""
    _, context = backend_for("hip:gfx942" if '"hip:' in text else "cuda:90")
    text = re.sub(r"(?m)^#loc.*\n| loc\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)", "", text)
    (folder / "read.mlir").write_text(text)
    module = ir.parse_mlir_module(str(folder / "read.mlir"), context)
    if generic:
        # MLIR prints an invalid module in generic form, and this attribute makes one invalid.
        module.set_attr("invalid", ir.builder(context).get_int32_attr(1))
    text = str(module).replace("invalid = 1 : i32, ", "")
    return re.sub(r"(?m)^#loc.*\n| loc\([^()]*\)", "", text)


def printed(text):
    command = [binary, "print", "--for", "{}.{}".format(*RELEASE), "-"]
    return subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE, check=True).stdout


write_stages(folder)
trips, names = 0, set()
for path in sorted(folder.glob("*.ttgir")):
    original = path.read_text()
    first = printed(original)
    try:
        expected = reading_of(original)
    except RuntimeError:
        # Some passes leave IR that Triton itself cannot read back.
        assert printed(first) == first, path
        continue
    for text in (first, printed(reading_of(original, generic=True))):
        changes = difflib.unified_diff(expected.split("\n"), reading_of(text).split("\n"), n=0)
        report = "\n".join(changes)
        assert not report, f"{path}:\n{report}"
        trips += 1
    names |= set(re.findall(r"\b(?:ttg|ttng|nvws|amdg|amdgpu|rocdl)\.[\w.]+", expected))
print(trips, "round trips, with", *sorted(names))
