"""Scores `--accuracy` on the kernels in tests/planted, or measures their errors on a GPU.

Usage:
    python tools/benchmark/accuracy.py [KERNEL...]
    python tools/benchmark/accuracy.py --launch > tests/planted/h100.json    # on a GPU
"""

import argparse
import importlib
import inspect
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy

VARIANTS = ["planted", "cured"]
TESTS = Path(__file__).resolve().parents[2] / "tests"
RECORDED = TESTS / "planted" / "h100.json"


def errors_of(found: Any, exact: Any) -> dict[str, float]:
    """In each of the measures that a report can have."""
    finite = numpy.isfinite(found)
    gap, size = numpy.abs(found - exact)[finite], numpy.abs(exact)[finite]
    relative = numpy.minimum(1, gap / numpy.maximum(size, 1e-300))
    return {
        "norm": float(f"{numpy.linalg.norm(gap) / numpy.linalg.norm(size):.4g}"),
        "elementwise": float(f"{numpy.sqrt(numpy.mean(relative**2)):.4g}"),
        "non-finite": float(f"{1 - finite.mean():.4g}"),
    }


def launch(names: list[str], variants: list[str]) -> None:
    """Prints the errors against NumPy, with the line that each loss is planted on."""
    sys.path.insert(0, str(TESTS))
    planted = importlib.import_module("planted")
    rows = {}
    for name in names or planted.CASES:
        kernel, kind, function = planted.CASES[name]
        lines, first = inspect.getsourcelines(kernel.fn)
        (line,) = [first + i for i, text in enumerate(lines) if text.endswith("# planted\n")]
        rows[name] = {"line": line, "kind": kind}
        for variant in variants:
            found, exact = function(variant == "cured")
            rows[name][variant] = errors_of(planted.wide(found), exact)
    print("{\n" + ",\n".join(f'"{name}": {json.dumps(row)}' for name, row in rows.items()) + "\n}")


def evaluate(names: list[str], variant: str) -> Any:
    """For each kernel: what `launch` prints, and the report on `out`."""
    with tempfile.NamedTemporaryFile("r") as summary:
        flags = ["--accuracy", "--summary-json", summary.name]
        command = [sys.executable, "-m", "tilecheck", *flags, __file__, *names, "--launch", variant]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode:
            sys.exit(run.stderr)
        rows = json.loads(run.stdout)
        for report in json.load(summary)["accuracy"]:
            if report["name"] == "out":
                rows[report["kernel"]]["report"] = report
    return rows


def score(names: list[str]) -> None:
    planted, cured = evaluate(names, "planted"), evaluate(names, "cured")
    recorded, hits, ratios = json.loads(RECORDED.read_text()), 0, []
    print(f"{'kernel':26}{'top line':10}{'kind':17}share  reported H100     cured    H100")
    for name, row in planted.items():
        report, twin = row["report"], cured[name]["report"]
        top = (report["causes"] or [{"line": 0, "kind": "", "share": 0}])[0]
        hits += top["line"] == row["line"]
        on_gpu = [
            recorded.get(name, {}).get(variant, {}).get(each["measure"], numpy.nan)
            for variant, each in (("planted", report), ("cured", twin))
        ]
        ratios += [report["error"] / on_gpu[0], twin["error"] / on_gpu[1]]
        print(
            f"{name:26}{'planted' if top['line'] == row['line'] else 'OTHER':10}{top['kind']:17}"
            f"{top['share']:4.0%}   {report['error']:.1e}  {on_gpu[0]:<9.1e}"
            f"{twin['error']:.1e}  {on_gpu[1]:<9.1e}{twin['verdict']}"
        )
    print(f"the top line is the planted one in {hits} of {len(planted)}")
    factors = numpy.exp(numpy.abs(numpy.log(ratios)))
    print(
        f"of {len(factors)} errors, {sum(factors <= 1.1)} are within 10% of the H100's, "
        f"and all within a factor of {factors.max():.2f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="KERNEL")
    parser.add_argument("--launch", nargs="*", choices=VARIANTS)
    given = parser.parse_args()
    if given.launch is None:
        score(given.names)
    else:
        launch(given.names, given.launch or VARIANTS)
