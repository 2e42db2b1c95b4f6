# A campaign that tilecheck 0.1.0 stored, in format 1, still opens. It is never to be made again.
# RUN: rm -rf %t && cp -r %S/Inputs/format1 %t && env PYTHONPATH=%S/../cli/Inputs %python %s %t
import sys

from harness import answer, expect

campaign = sys.argv[1]
assert expect("agree", "1 crash in 2 programs", "report", campaign)["warnings"] == []
(row,) = answer("replay", campaign)["cases"]
assert row["finding"].startswith("failure in triton-nvidia-gpu-plan-cta"), row
assert row["results"][0]["status"] in ("same", "fixed"), row
