# A bug below TTGIR is planted in each stage for AMD. It is blamed, reduced, replayed and drawn.
# RUN: rm -rf %t && mkdir %t
# RUN: env PYTHONPATH=%S/Inputs:%S/../cli/Inputs:%S/../replay/Inputs:%S/../fuzz/Inputs \
# RUN:   %python %s %t %corpus
import json
import os
import subprocess
import sys
from pathlib import Path

from campaigns import checked, command, run
from emulating import cited, corpus, folder, saved, var_mean
from harness import answer, expect
from tritons import write_python

PLANT = """from triton._C.libtriton import llvm
from triton.backends.amd.compiler import HIPBackend
optimize, generate, optimized = llvm.optimize_module, HIPBackend.make_amdgcn, []
llvm.optimize_module = lambda *given: optimized.append(optimize(*given))
def make_amdgcn(text, *rest):
    plain = "optnone" in text
    assert not ({refuses})
    return generate(text.replace({old!r}, {new!r}) if {wrong} else text, *rest)
HIPBackend.make_amdgcn = staticmethod(make_amdgcn)
"""
double, case, out = corpus.parent / "docs/double.ttir", folder / "case", folder / "reduced"
launch = "--grid", 2, "--arg", "x=iota(6)", "--arg", "out=zeros(6)", "--arg", "n=6"
emulated = "--against", "emulator", "--target", "hip:gfx942"
expect("agree", "legal", "diff", double, *launch, *emulated, "--save", case)


def planted(name, wrong, refuses="False", old="fadd", new="fmul"):
    return write_python(folder / name, PLANT.format(wrong=wrong, refuses=refuses, old=old, new=new))


for suspect, words, *how in (
    ("lowering", "points to Triton's lowering: ", "True"),
    ("llvm-optimizer", "wrong after LLVM's passes", "optimized"),
    ("llvm-codegen", "points to its code generator", "not plain"),
    ("llvm", "points to LLVM\n", "not plain", "plain and optimized"),
    ("unknown", "could not be told from LLVM", "True", "plain"),
):
    result = expect(
        "mismatch", "wrong", "diff", case, *emulated, "--python", planted(suspect, *how)
    )
    assert result["llvm"]["suspect"] == suspect and words in result["detail"], result
    assert ("no proof" in result["detail"]) == suspect.startswith("llvm"), result
    assert result["signature"] == "wrong result" and result["below_ttgir"], result
    assert "pass" not in result and "has not been held" in result["detail"], result

# This one is real. The product and its rounding become one `v_fma_mixlo_f16`, which adds +0 to -0.
scale = saved(
    "scale.ttir",
    """
tt.func public @scale(%p: !tt.ptr<f16>, %factor: f32) {
  %lanes = tt.make_range {end = 16 : i32, start = 0 : i32} : tensor<16xi32>
  %ps = tt.splat %p : !tt.ptr<f16> -> tensor<16x!tt.ptr<f16>>
  %at = tt.addptr %ps, %lanes : tensor<16x!tt.ptr<f16>>, tensor<16xi32>
  %x = tt.load %at : tensor<16x!tt.ptr<f16>>
  %wide = arith.extf %x : tensor<16xf16> to tensor<16xf32>
  %factors = tt.splat %factor : f32 -> tensor<16xf32>
  %product = arith.mulf %wide, %factors : tensor<16xf32>
  %y = arith.truncf %product : tensor<16xf32> to tensor<16xf16>
  tt.store %at, %y : tensor<16x!tt.ptr<f16>>
  tt.return
}""",
)
values = "--arg", "p=full(16,-1)", "--arg", "factor=0"
result = expect("mismatch", "is 0, but must be -0", "diff", scale, *values, *emulated)
assert result["llvm"] == {"suspect": "llvm-codegen"}, result

# A fault is split too, and keeps its line.
racing = planted(
    "racing",
    "not plain",
    old="call void @llvm.amdgcn.s.barrier()",
    new="call void @llvm.donothing()",
)
result = expect("mismatch", "shared memory", "diff", var_mean, *emulated, "--python", racing)
assert result["llvm"] == {"suspect": "llvm-codegen"} and "ds_" in cited(result), result
assert result["signature"] == "shared-memory race in the AMDGCN", result

python = folder / "llvm-codegen/python"
result = expect("agree", "reduced", "reduce", case, "--python", python, "-o", out)
assert result["against"] == "emulator" and result["ops"]["after"] < result["ops"]["before"], result
assert json.loads((out / "finding.json").read_text())["llvm"] == {"suspect": "llvm-codegen"}
assert "what `kernel.amdgcn` does" in (out / "report.md").read_text()
assert "v_mul_f32" in (out / "kernel.amdgcn").read_text() and not (out / "kernel.ptx").exists()
assert "llvm" not in expect("mismatch", "wrong", "diff", out, "--hsaco", out / "kernel.hsaco")

alone = saved("alone.py", (out / "repro.py").read_text())
for each, code, words, status in (
    (python, 1, "The bug shows in the AMDGCN", "same"),
    (sys.executable, 2, "The AMDGCN has changed", "fixed"),
):
    done = subprocess.run([each, alone], capture_output=True, text=True, env={}, check=False)
    assert done.returncode == code and words in done.stdout + done.stderr, done
    (row,) = answer("replay", out, "--python", each)["cases"]
    assert (row["against"], row["results"][0]["status"]) == ("emulator", status), row

os.environ["TILECHECK_PYTHON"] = str(python)
assert run(command("campaign", 1, [out], against=""))["verdict"] == "mismatch"
(finding,) = checked("campaign")["findings"]
assert finding["against"] == "emulator" and finding["reduced"], finding
page = Path(answer("report", folder / "campaign")["page"]).read_text()
assert "Actual values are those of the AMDGCN" in page and "s_endpgm" in page and "PTX" not in page
