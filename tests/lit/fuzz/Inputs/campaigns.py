"""Runs campaigns on fixed cases, and checks what must hold for every campaign's folder."""

import json
import subprocess
import sys
import time
from pathlib import Path

from harness import EXIT_CODES

folder, corpus = Path(sys.argv[1]), Path(sys.argv[2])
bugs = corpus / "findings"


def command(name, count, cases, *, jobs=2, against="passes", seconds=45, suppress=""):
    words = ["fixed-campaign", folder / name, count, jobs, against, seconds, suppress, *cases]
    return list(map(str, words))


def run(words, **keywords):
    done = subprocess.run(words, capture_output=True, text=True, check=False, **keywords)
    result = json.loads(done.stdout)
    assert done.returncode == EXIT_CODES[result["verdict"]], done
    return result


def saved_case(name, kernel, arguments):
    """A case of one program, with one buffer `p` of eight zero bytes."""
    case = folder / name
    case.mkdir()
    (case / "kernel.ttir").write_text(kernel)
    header = json.dumps({"p": {"dtype": "I8", "shape": [8], "data_offsets": [0, 8]}}).encode()
    (case / "inputs.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + bytes(8))
    launch = {"format": 1, "kernel": "kernel.ttir", "grid": [1], "args": arguments}
    (case / "case.json").write_text(json.dumps(launch))
    return case


def poke(name, stored=7, index=1):
    kernel = f"""tt.func public @poke(%p: !tt.ptr<i8>, %n: i64) {{
      %at = tt.addptr %p, %n : !tt.ptr<i8>, i64
      %value = arith.constant {stored} : i8
      tt.store %at, %value : !tt.ptr<i8>
      tt.return
    }}"""
    return saved_case(name, kernel, [{"buffer": "p"}, {"value": index}])


def record_of(name):
    return json.loads((folder / name / "campaign.json").read_text())


def checked(name):
    """The record of a campaign that has ended by itself."""
    record, out = record_of(name), folder / name
    totals, findings = record["totals"], record["findings"]
    assert sum(totals["verdicts"].values()) == totals["programs"]
    assert totals["verdicts"].get("crash", 0) + totals["verdicts"].get("mismatch", 0) == sum(
        [*(f["count"] for f in findings), *totals["suppressed"].values()]
    ) + sum(totals["ungrouped"].values()), record
    entries = {p.name for p in out.iterdir()} - {"seeds.jsonl", "unblamed"}
    assert entries == {".lock", "campaign.json", "findings"}
    assert {p.name for p in (out / "findings").iterdir()} == {f["name"] for f in findings}
    assert not list(out.glob("findings/*/.*"))
    for finding in findings:
        stored = json.loads((out / "findings" / finding["name"] / "finding.json").read_text())
        stored.pop("detail", None)
        assert stored == {k: v for k, v in finding.items() if v != ""} | {"format": 1}, stored
    return record


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    raise TimeoutError
