# With no GPU the emulator is the default, and the passes serve where it cannot.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t %corpus
import shutil
import struct

from emulating import corpus, folder, ring, ring_launch, saved, tensors, var_mean
from harness import expect

assert expect("agree", "legal", "diff", var_mean)["against"] == "recorded"
result = expect("agree", "legal", "diff", var_mean, "--target", "cuda:80")
assert result["against"] == "emulator" and result["passes"]["compared"] >= 2, result
assert expect("mismatch", "wrong", "diff", ring, *ring_launch)["below_ttgir"]
for target in ("cuda:100", "cuda:103", "cuda:120", "hip:gfx942", "hip:gfx950"):
    result = expect("agree", "legal", "diff", var_mean, "--target", target)
    assert result["against"] == "emulator" and not result["emulator"]["held_against_hardware"]
    assert "has not been held against a GPU" in result["detail"], result

for cause, *flags in (
    ("not emulated", "--target", "hip:gfx90a"),
    ("instructions", "--target", "cuda:90", "--max-instructions", 10),
):
    words = "diff", ring, *ring_launch, *flags
    assert expect("inconclusive", cause, *words, "--against", "emulator")["against"] == "emulator"
    result = expect("agree", "after each pass", *words)
    assert result["against"] == "passes" and cause in result["notes"][-1], result

# A guilty pass is named either way, and a compiler may not crash on any target.
bug = corpus / "findings/unroll-reversed-bounds"
for flags in (("--target", "cuda:90"), ("--against", "emulator")):
    assert expect("mismatch", "wrong", "diff", bug, *flags)["pass"] == "triton-loop-unroll"
    expect("crash", "", "diff", ring.parents[2] / "passes/Inputs/divide.ttir", *flags)
hoisted = corpus / "findings/flatten-hoisted-load"
assert expect("mismatch", "becomes undefined", "diff", hoisted, "--target", "cuda:90")["pass"]
words = "reduce", ring, "--against", "emulator", "-o", folder / "none"
expect("inconclusive", "not emulated", *words, "--target", "hip:gfx90a")
expect("crash", "", "diff", corpus / "findings/amd-buffer-exchange", "--against", "emulator")
result = expect("agree", "reduced", "reduce", bug, "--against", "emulator", "-o", folder / "pass")
assert (result["against"], result["pass"]) == ("passes", "triton-loop-unroll"), result


def fuzz(verdict, name, *flags):
    (folder / "known").write_text("*\n")
    words = "fuzz", "-o", folder / name, "--suppress", folder / "known", "-j", 1, "--seed", 0
    return expect(verdict, "", *words, *flags)


shutil.copytree(var_mean, folder / "kernels/var_mean")
mutants = "--mutate", folder / "kernels"
result = fuzz("agree", "mixed", "--count", 4, *mutants)
assert result["setup"]["against"] == "emulator+passes", result
assert result["totals"]["verdicts"] == {"agree": 4}, result
for arch, against in (("gfx90a", "passes"), ("gfx942", "emulator+passes")):
    result = fuzz("agree", arch, "--count", 1, *mutants, "--target", f"hip:{arch}")
    assert result["setup"]["against"] == against and not result["totals"]["reasons"], result
result = fuzz(
    "agree", "clusters", "--count", 1, *mutants, "--target", "cuda:90", "--option", "num_ctas=2"
)
assert result["totals"]["verdicts"] == {"agree": 1} and not result["totals"]["reasons"], result

fuzz("agree", "old", "--count", 1, *mutants, "--against", "passes")
assert fuzz("agree", "old", "--count", 2, *mutants)["setup"]["against"] == "passes"
result = fuzz("inconclusive", "refused", "--against", "emulator", "--target", "hip:gfx90a")
assert "not emulated" in result["message"] and not (folder / "refused").exists(), result

# (1 + 2^-12)^2 - 1 keeps its 2^-24 only if the product is not rounded.
square = saved(
    "square.ttir",
    """
tt.func public @square(%p: !tt.ptr<f32>) {
  %x = tt.load %p : !tt.ptr<f32>
  %y = tt.elementwise_inline_asm "{.reg .f32 t; mul.f32 t, $1, $1; add.f32 $0, t, -1.0;}"
    {constraints = "=f,f", packed_element = 1 : i32, pure = true} %x : f32 -> f32
  tt.store %p, %y : !tt.ptr<f32>
  tt.return
}""",
)
for fuses, exact in ((1, 2**-11 + 2**-24), (0, 2**-11)):
    out = folder / f"square{fuses}"
    flags = "--arg", f"p=[{1 + 2**-12}]", "--option", f"enable_fp_fusion={fuses}", "-o", out
    expect("agree", "legal", "diff", square, "--against", "emulator", *flags)
    assert tensors(out / "outputs.safetensors") == {"p": struct.pack("f", exact)}
