# Triton's verifier accepts generated programs, each is defined, and a feature gives its ops.
# RUN: rm -rf %t && mkdir %t && %python %s %tilecheck %t %S/../../../tools/benchmark
import json
import sys
from pathlib import Path

sys.path.insert(0, sys.argv[3])
from generator import OP, ask, is_verified, measure

binary, folder = Path(sys.argv[1]), Path(sys.argv[2])

tally = measure(binary, range(120))
assert tally.faults == [], tally.faults
assert tally.counts["undetermined"] * 100 < tally.counts["exact"], tally.counts
assert tally.counts["changed"] > 3 * tally.counts["unchanged"], tally.counts

MARKS = {
    "reductions": "tt.reduce",
    "scans": "tt.scan",
    "dots": "tt.dot",
    "scaled-dots": "tt.dot_scaled",
    "while": "scf.while",
    "returns": "cf.cond_br",
    "calls": "tt.call",
    "descriptors": "tt.descriptor_load",
    "block-pointers": "tt.make_tensor_ptr",
    "atomics": "tt.atomic_rmw",
    "layouts": "ttg.convert_layout",
}
for feature, mark in MARKS.items():
    flags = ["--features", feature, "--target", "hip:gfx942", "--option", "num_warps=2"]
    made = ask(binary, "gen", "--seed", 0, "--count", 6, "-o", folder / feature, *flags)
    assert made["verdict"] == "agree", made
    ops = set()
    for kernel in (folder / feature).glob("*/kernel.*"):
        assert is_verified(kernel), kernel
        ops |= set(OP.findall(kernel.read_text()))
        case = json.loads((kernel.parent / "case.json").read_text())
        assert (case["target"], case["options"]["num_warps"]) == ("hip:gfx942", 2), case
    others = set(MARKS.values()) - {mark} - ({"tt.reduce"} if feature == "layouts" else set())
    assert mark in ops and not ops & others, (feature, ops)
