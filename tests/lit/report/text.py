# Whatever a campaign holds stays text in the page, and its commands give a shell the right words.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t
import base64
import hashlib
import os
import subprocess

from pages import KERNEL, campaign, finding, report

MARKUP = "</pre></title></style><script>alert(1)</script><!-- <img src=x onerror='a()'> &lt; \"q\""
FILE_NAME = '<b id=x> it\'s "$(echo no)" `echo no` \\ &amp; é'


def build(name, text, file_name):
    """Every string that the page shows is `text` behind a label. Gives the labelled strings."""
    used = []

    def mark(label):
        used.append(f"{label}:{text}")
        return used[-1]

    def commented(label, ir):
        return f"// {mark(label)}\n{ir}"

    files = {
        "kernel.ttir": commented("kernel", KERNEL),
        "before.ttir": commented("before", KERNEL),
        "after.ttir": commented("after", KERNEL.replace("constant 1", "constant 2")),
        "report.md": mark("report"),
        "repro.py": "",
    }
    fields = {key: mark(key) for key in ["signature", "fingerprint", "message", "pass", "target"]}
    passes = {
        mark("idle"): {"run": 1, "changed": 0, "unobserved": 0},
        mark("busy"): {"run": 1, "changed": 1, "unobserved": 0},
    }
    path = campaign(
        name,
        [finding(file_name, files, buffer=mark("buffer"), verdict="mismatch", **fields)],
        totals={
            "verdicts": {mark("verdict"): 100},
            "suppressed": {mark("suppressed"): 1},
            "ungrouped": {mark("ungrouped"): 1},
            "reasons": [{"verdict": mark("kind"), "text": mark("why"), "count": 1, "seeds": [1]}],
        },
        coverage={
            "ops": {mark("op"): 1},
            "features": {mark("feature"): 1},
            "passes": {mark("pipeline"): passes},
        },
        triton=mark("triton"),
        source={"--features": mark("source"), "--option": '{"a":"b c","num_warps":8}'},
    )
    return path, report(path, path)[1], used


def skeleton(page):
    return [(node.tag, sorted(node.attributes)) for node in page.walk()]


def words_of(command):
    done = subprocess.run(
        ["bash", "-c", f"printf '%s\\0' {command}"], capture_output=True, check=True
    )
    return [os.fsdecode(word) for word in done.stdout.split(b"\0")[:-1]]


_, plain, _ = build("plain", "text", "name")
path, page, used = build(FILE_NAME, MARKUP, FILE_NAME)
assert skeleton(page) == skeleton(plain) and page.all("figure")
for text in [*used, str(path)]:
    assert text in page.text, text

diff, repro, gen = (words_of(node.text) for node in page.all("pre", "command"))
case = f"{path}/findings/{FILE_NAME}"
assert diff == ["tilecheck", "diff", case, "--against", "passes"], diff
assert repro == ["python", f"{case}/repro.py"], repro
flags = ["--features", f"source:{MARKUP}", "--option", "a=b c", "--option", "num_warps=8"]
assert gen == ["tilecheck", "gen", "--seed", "7", *flags, "-o", "seed-7"], gen

# Control characters and broken UTF-8 are shown as escapes, which a shell reads back.
odd = campaign("a\nb\x1b\\'\udcff1", [finding("f", message="red \x1b[31m\x00")])
_, page = report(odd, "-o", odd.parent / "odd.html")
assert "red \\x1b[31m\\x00" in page.text
assert words_of(page.all("pre", "command")[0].text)[2] == f"{odd}/findings/f"

# The page needs nothing from outside, and its policy allows only its own style sheet.
ids = {node.attributes.get("id") for node in plain.walk()}
for node in plain.walk():
    assert node.tag not in ["script", "link", "img", "iframe", "object"]
    assert not {"src", "style"} & set(node.attributes)
    link = node.attributes.get("href")
    assert not link or (link[0] == "#" and link[1:] in ids), link
(style,) = plain.all("style")
assert "url(" not in style.text and "@import" not in style.text
(policy,) = (m.attributes["content"] for m in plain.all("meta") if "http-equiv" in m.attributes)
digest = base64.b64encode(hashlib.sha256(style.text.encode()).digest()).decode()
assert policy.startswith("default-src 'none';") and policy.endswith(f"style-src 'sha256-{digest}'")
