"""Holds the emulator against a GPU: on recorded cases, or on the programs of two campaigns.

It exits with 1 if a figure misses its target.
"""

import argparse
import json
import statistics
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

HOPPER = "cuda:90"


def tensors(path: Path) -> dict[str, bytes]:
    data = path.read_bytes() if path.exists() else struct.pack("<Q", 2) + b"{}"
    start = 8 + struct.unpack_from("<Q", data)[0]
    header = json.loads(data[8:start])
    header.pop("__metadata__", None)
    return {name: data[start:][slice(*entry["data_offsets"])] for name, entry in header.items()}


def emulate(tilecheck: Path, case: Path, target: str) -> tuple[dict[str, Any], bool]:
    """The answer of `diff`, and whether the outputs are the recording's, bit for bit."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--against", "emulator", "--target", target, "--json", "-o", folder]
        ran = subprocess.run([tilecheck.resolve(), "diff", case, *flags], capture_output=True)
        before = tensors(case / "inputs.safetensors")
        emulated = before | tensors(Path(folder, "outputs.safetensors"))
    return json.loads(ran.stdout), emulated == before | tensors(case / "outputs.safetensors")


def report_cases(tilecheck: Path, folder: Path, target: str) -> bool:
    """Only Hopper's code must give the bits of the recordings."""
    verdicts: Counter[str] = Counter()
    kinds: Counter[tuple[str, bool]] = Counter()
    runs = []
    for path in sorted(folder.rglob("outputs.safetensors")):
        answer, is_same = emulate(tilecheck, path.parent, target)
        verdicts[answer["verdict"]] += 1
        run = answer.get("emulator", {})
        if "instructions" not in run:
            print(f"{path.parent}: {answer['message']}")
            continue
        runs.append(run)
        if target != HOPPER:
            continue
        kind = "approximate" if run["approximate"] else "exact"
        kinds["scheduled" if run["depends_on_schedule"] else kind, is_same] += 1
        if kind == "exact" and not run["depends_on_schedule"] and not is_same:
            print(f"{path.parent}: differs from its recording")
    print(f"verdicts: {dict(verdicts)}")
    for kind in ("exact", "approximate", "scheduled") if kinds else ():
        total = kinds[kind, True] + kinds[kind, False]
        print(f"{kind}: {kinds[kind, True]} of {total} equal their recording")
    running: float = statistics.median(run["seconds"] for run in runs)
    compiling: float = statistics.median(run["compile_seconds"] for run in runs)
    print(f"at the median: {running * 1e3:.1f} ms to emulate, {compiling * 1e3:.0f} ms to compile")
    return not kinds["exact", False] and running < compiling


def seeds_of(campaign: Path) -> tuple[set[int], dict[int, dict[str, Any]]]:
    """The seeds of a finished campaign, and what it says of those that did not agree."""
    record = json.loads((campaign / "campaign.json").read_text())
    first = record["setup"]["first_seed"]
    lines = map(json.loads, (campaign / "seeds.jsonl").read_text().splitlines())
    return set(range(first, first + record["totals"]["programs"])), {x["seed"]: x for x in lines}


def report_programs(on_gpu: Path, emulated: Path) -> bool:
    (seeds, real), (other_seeds, ours) = seeds_of(on_gpu), seeds_of(emulated)
    pairs: Counter[tuple[str, str]] = Counter()
    for seed in sorted(seeds & other_seeds):
        left, right = (side.get(seed, {"verdict": "agree"}) for side in (real, ours))
        pairs[left["verdict"], right["verdict"]] += 1
        if left["verdict"] != right["verdict"]:
            print(f"seed {seed}\n  GPU: {left}\n  emulator: {right}")
    for (gpu, emulator), count in pairs.most_common():
        print(f"{count:6}  GPU: {gpu:13} emulator: {emulator}")
    return pairs.total() >= 2000 and all(gpu == emulator for gpu, emulator in pairs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    cases = commands.add_parser("cases", help="cases that were recorded on a Hopper GPU")
    cases.add_argument("tilecheck", type=Path)
    cases.add_argument("folder", type=Path)
    cases.add_argument("--target", default=HOPPER)
    programs = commands.add_parser("programs", help="two campaigns over the same seeds")
    programs.add_argument("on_gpu", type=Path)
    programs.add_argument("emulated", type=Path)
    flags = parser.parse_args()
    if flags.command == "cases":
        return 0 if report_cases(flags.tilecheck, flags.folder, flags.target) else 1
    return 0 if report_programs(flags.on_gpu, flags.emulated) else 1


if __name__ == "__main__":
    sys.exit(main())
