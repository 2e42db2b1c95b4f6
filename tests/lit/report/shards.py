# Shards add up, and the report says where they do not fit together.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t
import shutil

from pages import campaign, finding, folder, report, warnings_of


def shard(name, index, count, findings=(), **more):
    return campaign(name, findings, shard_index=index, shard_count=count, **more)


def warned(*folders):
    """The answer, whose warnings must be on the page too."""
    result, page = report(*folders)
    box = page.by_id("warnings")
    assert warnings_of(result) == [item.text for item in (box.all("li") if box else [])]
    return result, "\n".join(warnings_of(result))


def counts(programs, changed, seed):
    reason = {"verdict": "inconclusive", "text": "a limit", "count": 2, "seeds": [seed]}
    passes = {"cuda:90": {"p": {"run": programs, "changed": changed, "unobserved": 0}}}
    return {
        "programs": programs,
        "totals": {"reasons": [reason]},
        "coverage": {"ops": {"tt.dot": 3, f"op{seed}": 1}, "passes": passes},
    }


a = shard("all/a", 0, 3, [finding("x", count=2, ops_after=9, first_seen=4)], **counts(10, 0, 0))
b = shard("all/b", 1, 3, [finding("x", count=5, ops_after=6), finding("y")], **counts(20, 7, 1))
c = shard("all/c", 2, 3, [finding("x", ops_after=0, reduced=False)], **counts(40, 0, 2))
(folder / "all/logs").mkdir()
result, warnings = warned(folder / "all")
assert not warnings and result["page"] == str(folder / "all/report.html")
assert result["totals"]["programs"] == 70 and result["totals"]["verdicts"] == {"agree": 70}
assert [(r["count"], r["seeds"]) for r in result["totals"]["reasons"]] == [(6, [0, 1, 2])]
assert result["coverage"]["ops"] == {"tt.dot": 9, "op0": 1, "op1": 1, "op2": 1}
assert result["coverage"]["passes"]["cuda:90"]["p"] == {"run": 70, "changed": 7, "unobserved": 0}
x, y = result["findings"]
assert (x["count"], x["shards"], x["ops_after"], x["first_seen"]) == (8, 3, 6, 4), x
assert x["folder"] == str(b / "findings/x") and y["count"] == 1
assert warned(c, a, b)[0]["findings"] == result["findings"]

assert warned(a, c)[1] == "shards: 1 of the 3 with --seed 0 is missing: 1"
assert (
    "6 of the 8 with --seed 0 are missing: 0, 2 to 4, 6 to 7"
    in (warned(shard("few/a", 1, 8), shard("few/b", 5, 8))[1])
)

result, warnings = warned(folder / "all", f"{b}/")
assert "given twice" in warnings and result["totals"]["programs"] == 70
earlier = shard("earlier", 1, 3, [finding("x"), finding("z")], programs=5)
result, warnings = warned(earlier, folder / "all")
assert warnings.startswith(f"{earlier}: shard 1/3 is given twice"), warnings
assert result["totals"]["programs"] == 70
assert {f["name"]: f["count"] for f in result["findings"]} == {"x": 8, "y": 1, "z": 1}

# Seeds 0 to 99, 90 to 189, and 190 to 289.
low, middle, high = (campaign(f"from{seed}", first_seed=seed) for seed in [0, 90, 190])
assert warned(low, middle, high)[1] == f"{low}: it overlaps {middle} in 10 seeds, counted twice"

half = shard("half", 0, 2)
for name, setting, text in [
    ("triton", "3.7.0", "different Triton versions: 3.6.0"),
    ("tilecheck", "0.2.0", "different tilecheck versions"),
    ("against", "gpu", "--against: gpu"),
    ("launches", 5, "--launches"),
    ("target", "hip:gfx942", "--target hip:gfx942"),
    ("source", {"--features": "dot"}, "--features dot"),
    ("first_seed", 1000, "different values of --seed"),
]:
    warnings = warned(half, shard(name, 1, 2, **{name: setting}))[1]
    assert text in warnings, warnings

# The next smallest reproducer stands in for a damaged one, and a damaged shard is left out.
shutil.rmtree(b / "findings/x")
(c / "campaign.json").write_text("{")
result, warnings = warned(folder / "all")
x = result["findings"][0]
assert (x["folder"], x["count"], x["fault"]) == (str(a / "findings/x"), 7, None), x
assert all(word in warnings for word in ["left out", "is missing: 2", "damaged"]), warnings
