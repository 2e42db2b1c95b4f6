# Real bugs of the pinned Triton become one reduced finding each.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t %corpus
import json
from pathlib import Path

from campaigns import bugs, checked, command, folder, poke, run
from harness import answer

fine, outside = poke("fine"), poke("outside", index=8)
crash = bugs / "amd-buffer-exchange"
cases = [crash, bugs / "unroll-reversed-bounds", fine, outside, "abort", crash]
result = run(command("out", 6, cases))
record = checked("out")
totals = record["totals"]
assert result["verdict"] == "mismatch" and "1 crash and 1 wrong result" in result["message"]
assert totals["verdicts"] == {"agree": 1, "crash": 2, "mismatch": 1, "undefined": 1, "error": 1}
assert totals["triton_seconds"] > 0 and totals["tilecheck_seconds"] > 0

# What gets no answer is kept by its seed, even a crash of tilecheck itself.
reasons = {reason["verdict"]: reason for reason in totals["reasons"]}
assert reasons["undefined"]["seeds"] == [3] and reasons["internal"]["seeds"] == [4], reasons
assert "signal" in reasons["internal"]["text"]

for finding in record["findings"]:
    case = folder / "out/findings" / finding["name"]
    again = answer("diff", case, "--against", "passes")
    assert (again["verdict"], again["signature"]) == (finding["verdict"], finding["signature"])
    assert finding["reduced"] and (case / "repro.py").exists() and (case / "report.md").exists()
wrong, failure = sorted(record["findings"], key=lambda finding: finding["count"])
assert (wrong["pass"], wrong["seed"], wrong["count"]) == ("triton-loop-unroll", 1, 1)
assert wrong["ops_after"] < wrong["ops_before"]
assert (failure["target"], failure["count"]) == ("hip:gfx942", 2)

# The page draws the wrong result as it was found too, and has the compiler's output.
stored = json.loads((folder / "out/findings" / failure["name"] / "finding.json").read_text())
assert "atomic.exch" in stored["detail"], stored
whole = folder / "out/findings" / wrong["name"] / "unreduced"
assert (whole / "kernel.ttir").read_text() == (cases[1] / "kernel.ttir").read_text()
page = Path(answer("report", folder / "out", "-o", folder / "page.html")["page"]).read_text()
assert "Where it is wrong" in page and "wrong before the reduction" in page

coverage = record["coverage"]
assert coverage["features"] == {"fixed": 5} and coverage["ops"]["tt.atomic_rmw"] == 2
passes = coverage["passes"]["cuda:90"]
assert passes["triton-loop-unroll"] == {"run": 3, "changed": 1, "unobserved": 0}
assert passes["convert-triton-gpu-to-llvm"] == {"run": 3, "changed": 0, "unobserved": 3}

# A finding that is suppressed later stays, and no longer counts.
known = f"{wrong['name']}\nfailure in llir: *  # reported\n"
result = run(command("out", 7, cases, suppress=known))
assert result["verdict"] == "agree", result
assert "no findings, apart from " in result["message"], result
assert ", suppressed\n" in result["detail"], result
assert checked("out")["totals"]["suppressed"] == {"failure in llir: *": 1}
assert run(command("out", 7, cases))["verdict"] == "mismatch"

assert run(command("nothing", 1, [outside], jobs=1))["verdict"] == "inconclusive"
