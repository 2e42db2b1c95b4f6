# A bug of Triton 3.6.0 below TTGIR is found, reduced, replayed and drawn with no GPU.
# RUN: rm -rf %t && mkdir %t
# RUN: env PYTHONPATH=%S/Inputs:%S/../fuzz/Inputs:%S/../cli/Inputs %python %s %t %corpus
import json
import shutil
import struct
import subprocess
import sys
from pathlib import Path

from campaigns import checked, command, run
from emulating import corpus, folder, ring, ring_launch, saved, tensors
from harness import answer, expect

case, out = folder / "ring", folder / "reduced"
expect(
    "agree", "after each pass", "diff", ring, *ring_launch, "--against", "passes", "--save", case
)
result = expect(
    "mismatch",
    "out[1] is 52, but must be 4",
    "diff",
    case,
    "--against",
    "emulator",
    "-o",
    folder / "run",
)
assert result["below_ttgir"] and "pass" not in result, result
values = struct.unpack("<512i", tensors(folder / "run/outputs.safetensors")["out"])
assert list(values) == [
    3 * (16 + i % 16) + i if i % 16 < 4 else 3 * (i % 16) + i for i in range(512)
]

result = expect("agree", "reduced", "reduce", case, "-o", out)
assert result["against"] == "emulator" and result["ops"]["after"] < result["ops"]["before"], result
assert (
    "remsi" in (out / "kernel.ttir").read_text() and "muli" not in (out / "kernel.ttir").read_text()
)
assert not (out / "outputs.safetensors").exists()
assert "recorded" not in json.loads((out / "case.json").read_text())
assert "as tilecheck emulates it" in (out / "report.md").read_text()
expect("mismatch", "wrong", "diff", out, "--ptx", out / "kernel.ptx")


def repro(text):
    words = [sys.executable, "-I", saved("alone.py", text)]
    return subprocess.run(words, capture_output=True, text=True, env={}, check=False)


script = (out / "repro.py").read_text()
assert "The bug shows in the PTX" in repro(script).stderr
assert "The PTX has changed" in repro(script.replace("arith.remsi", "arith.remui")).stdout


def status(*flags):
    (row,) = answer("replay", out, *flags)["cases"]
    return row["against"], row["results"][0]["status"]


def bisect(*flags):
    words = ["tilecheck", "diff", out, "--git-bisect", *flags]
    return subprocess.run(words, capture_output=True, check=False).returncode


assert status() == ("emulator", "same") and bisect() == 1
assert status("--against", "passes") == ("passes", "unknown")
assert bisect("--against", "passes") == 128
assert bisect("--signature", "shared-memory race in the PTX") == 125
# Without the promise of alignment, nothing is loaded as a vector.
kernel = (out / "kernel.ttir").read_text()
(out / "kernel.ttir").write_text(kernel.replace("tt.divisibility = 16", "tt.divisibility = 4"))
assert status() == ("emulator", "fixed") and bisect() == 0
(out / "kernel.ttir").write_text(kernel)

# A campaign draws only targets that are emulated, whatever the case says.
for_amd = shutil.copytree(out, folder / "amd")
(for_amd / "case.json").write_text((out / "case.json").read_text().replace("cuda:90", "hip:gfx90a"))
assert run(command("campaign", 1, [for_amd], against="emulator"))["verdict"] == "mismatch"
(finding,) = checked("campaign")["findings"]
assert finding["against"] == "emulator" and finding["reduced"], finding
assert finding["target"] in ("cuda:80", "cuda:90") and "\n" not in finding["message"], finding
page = Path(answer("report", folder / "campaign")["page"]).read_text()
for text in (
    "--against emulator",
    f"--target {finding['target']}",
    "Actual values are those of the PTX",
):
    assert text in page, text

# The default finds it too, beside a guilty pass, and has the passes judge what is not emulated.
cases = [out, corpus / "findings/unroll-reversed-bounds", for_amd]
totals = run(command("default", 3, cases, against="", suppress="wrong result*"))["totals"]
assert totals["verdicts"] == {"agree": 1, "mismatch": 2}, totals
lines = map(json.loads, (folder / "default/seeds.jsonl").read_text().splitlines())
assert sorted((line["against"], line["signature"]) for line in lines) == [
    ("emulator", "wrong result"),
    ("passes", "wrong result after triton-loop-unroll"),
]
