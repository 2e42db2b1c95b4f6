# `replay` on a tree with good, failing and broken cases.
# RUN: rm -rf %t && env PYTHONPATH=%S/../cli/Inputs:%S/Inputs %python %s %t %corpus
import csv
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness import expect
from tritons import NO_UNROLLING, write_python

folder, corpus = map(Path, sys.argv[1:])
os.environ.update(TILECHECK_CUDA_LIBRARY="/missing", TILECHECK_HIP_LIBRARY="/missing")
mended = write_python(folder / "mended", NO_UNROLLING)
tree = folder / "tree"


def add(name, source="unroll-reversed-bounds", **finding):
    case = shutil.copytree(corpus / "findings" / source, tree / name)
    known = {**json.loads((case / "finding.json").read_text()), **finding}
    (case / "finding.json").write_text(json.dumps(known), encoding="utf-8-sig")
    return case


def replay(*words):
    return subprocess.run(["tilecheck", "replay", *words], capture_output=True, check=False)


add("shard/findings/unroll", against="passes", target="cuda:80")
(tree / "shard/campaign.json").write_text("{}")
add("shard/work/unfinished")
add(".hidden")
(tree / "loop").symlink_to(tree)
formula = '=1+1,"é"'
add(formula, signature="wrong result after triton-combine", **{"pass": "triton-combine"})
(add("broken") / "inputs.safetensors").write_text("cut")
add("newer", format=2)
add("on-gpu", against="gpu")
plain = add("plain")
(plain / "finding.json").unlink()
(plain / "case.json").write_text((plain / "case.json").read_text().replace(": 9}", ": -9}"))

# The two Tritons have one version.
both = ["--python", sys.executable, "--python", mended]
done = replay(tree, *both, "--csv")
assert done.returncode == 1 and b"replayed 6 cases" in done.stderr, done
assert done.stdout.count(b"\r\n") == done.stdout.count(b"\n") == 7, done
rows = list(csv.DictReader(io.StringIO(done.stdout.decode(), newline=""), strict=True))
keys = ["case", "verdict_A", "status_A", "verdict_B", "status_B"]
assert [[row[key] for key in keys] for row in rows] == [
    ["'" + formula, "mismatch", "different", "agree", "fixed"],
    ["broken", "error", "unknown", "error", "unknown"],
    ["newer", "error", "", "error", ""],
    ["on-gpu", "error", "unknown", "error", "unknown"],
    ["plain", "agree", "", "agree", ""],
    ["shard/findings/unroll", "mismatch", "same", "agree", "fixed"],
], rows
assert "inputs.safetensors" in rows[1]["message_A"] and "format" in rows[2]["message_A"], rows
assert "no GPU" in rows[3]["message_B"], rows
assert (rows[5]["pass_A"], rows[5]["target"]) == ("triton-loop-unroll", "cuda:80"), rows

done = replay(tree, "--python", mended)
assert done.returncode == 2, done
heading, *lines = done.stdout.decode().split("\n\n")[1].split("\n")
assert [line[heading.index("verdict A") :].split()[0] for line in lines] == [
    row["verdict_B"] for row in rows
], done

# Agreement on another target does not show that a finding is fixed.
result = expect("agree", "1 unknown", "replay", tree / "shard", *both[2:], "--target", "cuda:90")
assert [case["case"] for case in result["cases"]] == ["findings/unroll"], result

# This crash comes after the last pass.
add("late", "amd-buffer-exchange")
result = expect("crash", "1 same", "replay", tree / "late")
assert result["cases"][0]["case"] == "late" and result["tritons"][0]["triton"], result

expect(
    "agree",
    "1 agree",
    "replay",
    corpus / "var_mean/bf16_128x16_axis0_warps4",
    "--against",
    "recorded",
)
(folder / "empty").mkdir()
expect("error", "no case", "replay", folder / "empty")
(folder / "empty/campaign.json").write_text("{}")
expect("agree", "0 cases", "replay", folder / "empty")
expect("error", "no such folder", "replay", folder / "missing")
expect("error", "neither gpu", "replay", tree, "--against", "tpu")
done = replay(tree, "--python", "/missing", "--csv")
assert (done.returncode, done.stdout) == (2, b"") and b"/missing" in done.stderr, done
