"""Runs a campaign with no GPU from fresh seeds, and prints its speed, its yield and its coverage.

A campaign that the folder already holds goes on. It exits with 1 if a figure misses its target.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

PIPELINES = ["cuda:90", "hip:gfx942"]


def report_yield(findings: list[dict[str, Any]]) -> bool:
    crashes = [finding for finding in findings if finding["verdict"] == "crash"]
    wrong = [finding for finding in findings if finding["verdict"] == "mismatch"]
    # One bug can give several findings, but bugs of two passes are two.
    failing = {finding["pass"] for finding in crashes} - {""}
    guilty = Counter(finding["pass"] for finding in wrong)
    print(f"crashes: {len(crashes)} signatures, in {len(failing)} passes")
    print(f"wrong results: {len(wrong)} findings, in {len(guilty)} passes")
    for name, count in sorted(guilty.items()):
        print(f"  {name}: {count}")
    return len(failing) >= 10 and len(guilty) >= 4


def report(record: dict[str, Any]) -> bool:
    totals, coverage = record["totals"], record["coverage"]
    sizes = [int(size) for size, count in coverage["sizes"].items() for _ in range(count)]
    share = totals["triton_seconds"] / (totals["triton_seconds"] + totals["tilecheck_seconds"])
    print(f"Triton {record['setup']['triton']}, from seed {record['setup']['first_seed']}")
    print(f"programs: {totals['programs']}, of {statistics.median(sizes):g} ops at the median")
    print(f"programs a second: {totals['programs'] / totals['seconds']:.2f}")
    print(f"CPU time in Triton: {share:.1%}")
    print(f"verdicts: {totals['verdicts']}")
    for target in PIPELINES:
        passes = coverage["passes"].get(target, {})
        idle = [
            name
            for name, count in passes.items()
            if not count["changed"] and count["run"] > count["unobserved"]
        ]
        print(f"{target}: of {len(passes)} passes, these changed nothing: {', '.join(idle)}")
    return report_yield(record["findings"]) and share >= 0.75 and statistics.median(sizes) >= 60


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tilecheck", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--time", default="30m")
    flags = parser.parse_args()
    command = ["fuzz", "--against", "passes", "--jobs", "2", "--time", flags.time]
    if subprocess.run([flags.tilecheck.resolve(), *command, "-o", flags.folder]).returncode > 1:
        return 2
    return 0 if report(json.loads((flags.folder / "campaign.json").read_text())) else 1


if __name__ == "__main__":
    sys.exit(main())
