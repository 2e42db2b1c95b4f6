# What the page says of one campaign, also if it is empty, unfinished or damaged.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t
import json
import shutil

from harness import expect
from pages import KERNEL, campaign, finding, folder, report, warnings_of

passes = {
    "busy": {"run": 100, "changed": 40, "unobserved": 0},
    "idle": {"run": 100, "changed": 0, "unobserved": 0},
    "late": {"run": 100, "changed": 0, "unobserved": 100},
}
coverage = {"ops": {"tt.dot": 1234}, "sizes": {"9": 2, "70": 2, "100": 1}}
findings = [
    finding("first", first_seen=5, count=3),
    finding("known", suppressed=True),
    finding("second", first_seen=40, reduced=False),
    finding("wrong", first_seen=25, verdict="mismatch"),
]
path = campaign("one", findings, coverage=coverage | {"passes": {"cuda:90": passes}})
result, page = report(path)
assert result["page"] == str(path / "report.html") and not result["warnings"]
assert page.all("h1")[0].text == "1 wrong result and 2 crashes in 100 programs, and 1 suppressed"
assert "CPU time in Triton75%" in page.text and "Programs a second2.0" in page.text
assert [each["name"] for each in result["findings"]] == ["wrong", "first", "second", "known"]
cards = page.all("article")
assert KERNEL.strip() in cards[1].text and "message of first" in cards[1].text
assert ["not reduced" in card.text for card in cards] == [False, False, True, False]

# The campaign took 50 s, and each dot leads to its card.
dots = {a.attributes["href"]: a.children[0].attributes for a in page.by_id("timeline").all("a")}
assert {link: dot["cx"] for link, dot in dots.items()} == {
    "#finding-1": "50.00%",
    "#finding-2": "10.00%",
    "#finding-3": "80.00%",
}
assert int(dots["#finding-3"]["cy"]) < int(dots["#finding-2"]["cy"])

exercised = page.by_id("coverage")
assert [code.text for code in exercised.all("ul", "idle")[0].all("code")] == ["idle"]
assert [row[:3] for row in exercised.rows()] == [
    ["busy", "100", "40"],
    ["idle", "100", "0"],
    ["late", "100", "not known"],
]
assert "9 to 100 ops, and 70 at the median" in exercised.text and "tt.dot1,234" in exercised.text

# A record that an editor has saved gives the same page.
before = (path / "report.html").read_text()
record = json.loads((path / "campaign.json").read_text())
for encoding in ["utf-8-sig", "utf-16"]:
    (path / "campaign.json").write_text(json.dumps(record, indent=1), encoding, newline="\r\n")
    report(path)
    assert (path / "report.html").read_text() == before

# One that has only begun, with a finding that is still being written.
fresh = campaign("fresh", programs=0)
(fresh / "findings/half").mkdir(parents=True)
result, page = report(fresh)
assert page.all("h1")[0].text == "No findings in 0 programs" and not result["warnings"]
assert "nan" not in page.all("body")[0].text and not page.by_id("timeline")

# Finding nothing is no good news if nothing was checked.
_, page = report(campaign("blind", totals={"verdicts": {"inconclusive": 100}}))
assert page.all("h1")[0].text == "Nothing could be judged in 100 programs"

# Each damaged finding is listed with its fault, beside the one that is whole.
damaged = campaign(
    "damaged",
    [
        finding("whole"),
        finding("gone"),
        finding("json", {"case.json": '{"format": 1, "ker'}),
        finding("kernel", {"kernel.ttir": KERNEL[:70]}, verdict="mismatch"),
        finding("inputs", {"inputs.safetensors": ""}),
    ],
)
shutil.rmtree(damaged / "findings/gone")
result, page = report(damaged)
faults = {"gone": "missing", "json": "case.json", "kernel": "kernel.ttir", "inputs": "inputs"}
assert len(result["findings"]) == 5 and len(warnings_of(result)) == 4
for each, card in zip(result["findings"], page.all("article"), strict=True):
    assert f"message of {each['name']}" in card.text
    if each["name"] == "whole":
        assert each["fault"] is None and "damaged:" not in card.text
    else:
        assert faults[each["name"]] in each["fault"] and each["fault"] in card.text, each

# A crash outside the passes needs a whole compilation to show.
late = campaign("late", [finding("f", **{"pass": ""})])
assert report(late)[1].all("pre", "command")[0].text.startswith("tilecheck compile ")

# A huge kernel is cut, and says so.
_, page = report(campaign("huge", [finding("f", {"kernel.ttir": KERNEL + "// x\n" * 100_000})]))
assert "Cut short" in page.text and len(page.text) < 100_000

(folder / "empty").mkdir()
expect("error", "not a campaign", "report", folder / "empty")
expect("error", "no such folder", "report", path, folder / "typo")
expect("error", "absent", "report", path, "-o", folder / "absent/page.html")
for own in [path / "campaign.json", path / "findings/first/kernel.ttir"]:
    kept = own.read_bytes()
    expect("error", "belongs to the campaign", "report", path, "-o", own)
    assert own.read_bytes() == kept
(fresh / "campaign.json").write_text('{"format": 2}')
expect("error", "format 2", "report", fresh)
