"""Measures generated programs: are they valid, defined, determined, alive, and of every op?

Run it with the Python that has Triton. It exits with 1 if a figure misses its target.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from frontend_ops import FRONTEND_OPS
from triton._C.libtriton import amd, ir, nvidia

BATCH = 100
OP = re.compile(r'^\s*(?:%[^=]*= )?"?([a-z]+\.[\w.]+)', re.MULTILINE)
# An op is replaced by another of its row.
SIBLINGS = [
    ["addi", "subi", "muli", "divsi", "remsi", "minsi", "maxsi", "andi", "ori", "xori"],
    ["divui", "remui", "minui", "maxui", "shli", "shrsi", "shrui"],
    ["addf", "subf", "mulf", "divf", "remf", "minnumf", "maxnumf"],
    ["minimumf", "maximumf"],
]
ARITHMETIC = re.compile(r"arith\.(" + "|".join(op for row in SIBLINGS for op in row) + r")\b")


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    ops: Counter[str] = field(default_factory=Counter)
    sizes: list[int] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


def ask(binary: Path, *words: object) -> dict[str, Any]:
    command = [str(word) for word in (binary, *words, "--json")]
    answer: dict[str, Any] = json.loads(subprocess.run(command, capture_output=True).stdout)
    return answer


def is_verified(kernel: Path) -> bool:
    context = ir.context()
    for dialects in (ir, nvidia, amd):
        dialects.load_dialects(context)
    try:
        ir.parse_mlir_module(str(kernel), context)
    except RuntimeError:
        return False
    return True


def change_one_op(binary: Path, kernel: Path, chance: random.Random) -> str:
    """Whether the stored bytes are `changed` or `unchanged`, or the new program is `undefined`.

    One that has a race still stores something, with its programs in order, and is marked `racy`.
    """
    text = kernel.read_text()
    places = list(ARITHMETIC.finditer(text))
    if not places:
        return "no op"
    place = chance.choice(places)
    row = next(row for row in SIBLINGS if place[1] in row)
    other = chance.choice([op for op in row if op != place[1]])
    case = kernel.parent
    mutant, before, after = case / f"mutant{kernel.suffix}", case / "before", case / "after"
    mutant.write_text(text[: place.start(1)] + other + text[place.end(1) :])
    ask(binary, "run", case, "-o", before)
    trial = ["run", case, "--kernel", mutant, "-o", after, "--max-steps", 1_000_000]
    for mark, flag in (("", "--check-races"), (", racy", "--no-check-races")):
        if ask(binary, *trial, flag)["verdict"] == "agree":
            return ("unchanged" if before.read_bytes() == after.read_bytes() else "changed") + mark
    return "undefined"


def measure(binary: Path, seeds: range) -> Tally:
    tally = Tally()
    with tempfile.TemporaryDirectory() as folder:
        made = ask(binary, "gen", "--seed", seeds.start, "--count", len(seeds), "-o", folder)
        if made["verdict"] != "agree":
            raise RuntimeError(made["message"])
        for seed in seeds:
            kernel = next(Path(folder, f"seed-{seed}").glob("kernel.*"))
            ops = OP.findall(kernel.read_text())
            tally.ops.update(set(ops))
            tally.sizes.append(len(ops))
            if not is_verified(kernel):
                tally.faults.append(f"seed {seed}: Triton's verifier refuses it")
            # A kernel held against itself gives its legal results without a compiler.
            answer = ask(binary, "diff", kernel.parent, "--against", kernel, "--strict")
            if answer["verdict"] != "agree":
                tally.faults.append(f"seed {seed}: {answer['verdict']}: {answer['message']}")
            elements = answer.get("elements", {})
            tally.counts.update(elements)
            tally.counts["exact programs"] += elements.get("bounded") == 0
            tally.counts[change_one_op(binary, kernel, random.Random(seed))] += 1
    return tally


def report(tally: Tally) -> bool:
    counts = tally.counts
    stored = counts["exact"] + counts["bounded"] + counts["undetermined"]
    determined = 1 - counts["undetermined"] / stored
    raceless = counts["changed"] + counts["unchanged"]
    changed = counts["changed"] + counts["changed, racy"]
    trials = changed + counts["unchanged"] + counts["unchanged, racy"]
    missing = sorted(FRONTEND_OPS - set(tally.ops))
    print(f"programs: {len(tally.sizes)}, of {statistics.median(tally.sizes):g} ops at the median")
    print(f"refused by Triton's verifier, or not defined: {len(tally.faults)}")
    for fault in tally.faults:
        print(f"  {fault}")
    print(f"stored elements: {stored}, of which {determined:.2%} are determined")
    print(f"programs that compare bit for bit: {counts['exact programs'] / len(tally.sizes):.1%}")
    print(
        f"one changed op changes the result: {changed / trials:.1%} of {trials} trials;"
        f" {counts['undefined']} more made the program undefined or endless, and are left out"
    )
    print(f"  of the {raceless} that made no race: {counts['changed'] / raceless:.1%}")
    print(f"frontend ops: {len(FRONTEND_OPS)}; never generated: {', '.join(missing) or 'none'}")
    is_alive = changed >= 0.85 * trials
    return not tally.faults and determined >= 0.99 and is_alive and not missing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tilecheck", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=10_000)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    flags = parser.parse_args()
    seeds = range(flags.seed, flags.seed + flags.count)
    batches = [seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH)]
    total = Tally()
    with ProcessPoolExecutor(flags.jobs) as pool:
        for tally in pool.map(partial(measure, flags.tilecheck.resolve()), batches):
            total.counts += tally.counts
            total.ops += tally.ops
            total.sizes += tally.sizes
            total.faults += tally.faults
    return 0 if report(total) else 1


if __name__ == "__main__":
    sys.exit(main())
