# `tilecheck fuzz` on generated programs, whichever they are.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t %corpus
import codecs
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

from campaigns import bugs, checked, folder, record_of, wait_until
from harness import answer, expect

os.environ["TILECHECK_CUDA_LIBRARY"] = os.environ["TILECHECK_HIP_LIBRARY"] = "/missing"
everything = folder / "known.txt"
everything.write_bytes(codecs.BOM_UTF16_LE + "# no reductions\r\n*\r\n".encode("utf-16-le"))


def flags(name, *words):
    return "fuzz", "-o", folder / name, "--suppress", everything, "-j", 1, *words


def fuzz(name, *words):
    return answer(*flags(name, "--against", "passes", *words))


# Shards split the seeds, and a larger count goes on.
whole = fuzz("whole", "--seed", 10, "--count", 5, "--every-pass")
assert whole["verdict"] == "agree" and whole["setup"]["against"] == "passes", whole
assert fuzz("shards/0", "--seed", 10, "--count", 2, "--shard", "0/2")["totals"]["programs"] == 1
assert fuzz("shards/0", "--count", 5, "--shard", "0/2")["totals"]["programs"] == 3
assert fuzz("shards/1", "--seed", 10, "--count", 5, "--shard", "1/2")["totals"]["programs"] == 2
parts = [checked(f"shards/{index}")["coverage"]["ops"] for index in range(2)]
for op, count in checked("whole")["coverage"]["ops"].items():
    assert count == sum(part.get(op, 0) for part in parts), op
again = fuzz("whole", "--time", "0.001s")
assert again["totals"]["programs"] == 5 and "larger --time" in again["notes"][0], again

# With no limit it runs until Ctrl-C, from a seed of its own.
words = ["tilecheck", *map(str, flags("endless"))]
with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
    first = process.stdout.readline()
    wait_until(lambda: (folder / "endless/campaign.json").exists())
    process.send_signal(signal.SIGINT)
    assert process.wait() in (0, 4)
assert f"from seed {record_of('endless')['setup']['first_seed']} " in first
assert record_of("endless")["setup"]["first_seed"] >= 10**6

# The summary is the answer, with findings too. A wrong result is drawn before it is reduced.
words = ["tilecheck", "fuzz", "--mutate", bugs / "unroll-reversed-bounds", "-j", "1", "--seed", "0"]
words += ["--against", "passes", "--count", "20", "-o", folder / "found"]
with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
    next(line for line in process.stdout if "wrong result after" in line)
    process.send_signal(signal.SIGINT)
    assert "mismatch: interrupted; " in process.stdout.read() and process.wait() == 1
assert "Where it is wrong" in Path(answer("report", folder / "found")["page"]).read_text()

# Notes come first, and a changed setting is named as it is typed.
kernels = folder / "kernels"
shutil.copytree(bugs / "unroll-reversed-bounds", kernels / "a")
(kernels / "junk.ttir").write_text("junk")
words = flags("mutants", "--against", "passes", "--count", 1, "--mutate", kernels)
done = subprocess.run(
    ["tilecheck", *map(str, words), "--shard", "0/2"],
    stdout=subprocess.PIPE,
    stderr=subprocess.STDOUT,
    text=True,
    check=False,
)
start, rest = done.stdout.split("testing Triton")
assert "not mutating" in start and "give the others --seed" in start and "note:" not in rest, done
expect("error", "with --shard 0/2, and cannot go on with no --shard", *words)
shutil.copyfile(Path(__file__).parents[3] / "docs/double.ttir", kernels / "b.ttir")
expect("error", "kernels under --mutate have changed", *words, "--shard", "0/2")

kept = (folder / "whole/campaign.json").read_text()
expect("error", "with --seed 10, and cannot go on with --seed 11", *flags("whole", "--seed", 11))
expect("error", "with no --target", *flags("whole", "--target", "cuda:80"))
assert (folder / "whole/campaign.json").read_text() == kept
for change, cause in (({"format": 2}, "use a newer one"), ({"totals": {}}, "totals.programs")):
    (folder / "whole/campaign.json").write_text(json.dumps(json.loads(kept) | change))
    expect("error", cause, *flags("whole"))
expect("error", "holds other files", *flags("shards"))
expect("error", "this is a file", *flags("known.txt"))
assert sorted(path.name for path in (folder / "shards").iterdir()) == ["0", "1"]

for cause, *words in (
    ("not a positive time", "--time", "soon"),
    ("from 0 to N-1", "--shard", "2/2"),
    ("passes or emulator+passes", "--against", "recorded"),
    ("--against passes need no GPU", "--against", "gpu"),
    ("not even a trivial kernel", "--target", "cuda:91"),
    ("cannot run it", "--python", "/missing"),
    ("no_such", "--option", "no_such=1"),
):
    expect("error", cause, *flags("refused", *words))
    assert not (folder / "refused").exists()
expect("error", "absent.txt", "fuzz", "-o", folder / "refused", "--suppress", folder / "absent.txt")
