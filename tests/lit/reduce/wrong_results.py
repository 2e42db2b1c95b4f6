# A miscompile inside 200 more ops comes back no larger, and with the same guilty pass.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t %corpus
import json
import shutil
import struct

from bury import bury
from harness import answer, expect
from reducing import bugs, corpus, count_ops, folder, kernel_of, reduced, saved, shown_by_repro

nest = bugs / "nest.ttir"
launch = ["--arg", "0=full(64,9)", "--arg", "1=6", "--arg", "2=50", "--arg", "3=20", "--grid", "1"]
buried = saved("nest.ttir", bury(nest.read_text(), 200, 1))
assert count_ops(buried) >= count_ops(nest) + 200
result, out = reduced("nest", buried, *launch, "--target", "hip:gfx942")
assert result["pass"] == "tritongpu-fuse-nested-loops" and result["failure"] == "mismatch", result
assert result["ops"]["after"] <= count_ops(nest), result

again = expect("mismatch", "wrong element", "diff", out, "--against", "passes")
assert again["pass"] == result["pass"] and not again["warnings"], again
assert (out / "inputs.safetensors").stat().st_size < 200
expect(
    "mismatch",
    "wrong element",
    "diff",
    out,
    "--kernel",
    out / "before.ttgir",
    "--against",
    out / "after.ttgir",
)
assert again["mismatches"][0]["first"]["actual"] in (report := (out / "report.md").read_text())
assert "must be" in report and "builtin.module(tritongpu-fuse-nested-loops)" in report
assert "The bug shows" in shown_by_repro(out)

# With a bare kernel, the launch is found too.
result, out = reduced("argmin", bugs / "argmin.ttir", "--target", "cuda:90")
assert result["signature"] == "undetermined result after triton-combine", result
assert result["ops"]["after"] < result["ops"]["before"] and "arith.cmpi slt" in kernel_of(out), (
    result
)
assert "allow_reorder" in shown_by_repro(out)

# Of a recording with one wrong element, what remains is the part of the kernel that computes it.
case = shutil.copytree(corpus / "var_mean/fp32_4x512_axis1_warps8", folder / "recorded")
data = bytearray((case / "outputs.safetensors").read_bytes())
start = 8 + struct.unpack_from("<Q", data)[0]
struct.pack_into("<f", data, start, 1234.5)
(case / "outputs.safetensors").write_bytes(data)
result, out = reduced("slice", case, "--against", "recorded")
assert kernel_of(out).count("tt.store") == 1 and result["against"] == "recorded", result
assert json.loads((out / "case.json").read_text())["grid"] == [1, 1, 1]
whole, part = (answer("diff", each, "--against", "recorded")["mismatches"] for each in (case, out))
assert [m["first"]["legal"] for m in whole] == [m["first"]["legal"] for m in part], (whole, part)
assert "is 1234.5" in shown_by_repro(out)
