# The var_mean and mma-reduce families pass through the emulator, and so do tensor maps.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t %corpus
from emulating import corpus, folder, tensors
from harness import answer, expect

for family, flags in (
    ("var_mean", ()),
    ("mma-reduce", ()),
    ("mma-reduce", ("--target", "cuda:80")),
    ("mma-reduce", ("--target", "cuda:100")),
):
    cases = sorted((corpus / family).iterdir())
    result = answer("replay", corpus / family, "--against", "emulator", "-j", 2, *flags)
    assert result["verdict"] == "agree" and len(result["cases"]) == len(cases), result
    for row in result["cases"]:
        (each,) = row["results"]
        assert each["against"] == "emulator" and each["emulator"]["instructions"] > 0, row

# What an H100 gave is the judge here.
for name in (
    "mma-reduce/max_min_fp16_64x32x32_axis1_warps4",
    "language/host_descriptor_fp32_pad_nan",
    "language/host_descriptor_fp64_rank3",
    "language/host_descriptor_matmul",
    "language/device_descriptor_pad_nan",
    "language/two_ctas_dot",
    "language/two_ctas_program_ids",
):
    out = folder / name.replace("/", "-")
    result = expect("agree", "legal", "diff", corpus / name, "--against", "emulator", "-o", out)
    figures = result["emulator"]
    assert figures["approximate"] == [] and not figures["depends_on_schedule"], result
    assert figures["seconds"] > 0 and figures["compile_seconds"] > 0, result
    assert tensors(out / "outputs.safetensors") == tensors(corpus / name / "outputs.safetensors")
    expect("agree", "legal", "diff", corpus / name, "--ptx", out / "kernel.ptx")
