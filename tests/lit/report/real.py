# The report reads what `fuzz` and `diff` really write.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t %corpus
import shutil
import sys
from pathlib import Path

from harness import answer, expect
from pages import KERNEL, campaign, finding, folder, report

(folder / "kernels").mkdir()
(folder / "kernels/k.ttir").write_text(KERNEL)
flags = ["--mutate", folder / "kernels", "--against", "passes", "--target", "cuda:90", "-j", 1]
flags += ["--seed", 10, "--count", 4]
runs = [answer("fuzz", *flags, "--shard", f"{i}/2", "-o", folder / f"runs/{i}") for i in range(2)]
result, page = report(folder / "runs")
assert result["totals"]["programs"] == sum(run["totals"]["programs"] for run in runs) > 0
assert not result["warnings"] and "triton-combine" in page.by_id("coverage").text, result

# Triton 3.6 stores the second half of this tile's 128 rows in another place.
bug = Path(sys.argv[2]) / "findings/specialize-equal-coordinates"
path = campaign("bug", [finding("f", verdict="mismatch")])
case = shutil.copytree(bug, path / "findings/f", dirs_exist_ok=True)
expect("mismatch", "1024 wrong elements", "diff", case, "--against", "passes", "-o", case)
(tile,) = report(path)[1].all("figure")
assert [item.text for item in tile.all("li")] == ["1,024 wrong", "1,024 legal"]
assert tile.rows()[0][0] == "[64, 0]"
