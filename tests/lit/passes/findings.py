# The pinned Triton has each bug under corpus/findings that names it, and each is blamed as it was.
# RUN: env PYTHONPATH=%S/../cli/Inputs %python %s %corpus
import json
import sys
from importlib.metadata import version
from pathlib import Path

from harness import answer

corpus = Path(sys.argv[1])
page = (corpus.parent / "docs/findings.md").read_text()
replayed = 0
for path in sorted(corpus.glob("findings/*/finding.json")):
    assert f"[{path.parent.name}]" in page, path
    known = json.loads(path.read_text())
    if version("triton") not in known["releases"]:
        continue
    if code := known.get("ptx") or known.get("amdgcn"):
        result = answer("diff", path.parent, "--against", "emulator", "--target", known["target"])
        assert result["verdict"] == {"wrong": "mismatch", "right": "agree"}[code], path
    if known["against"] == "gpu":
        # What only a GPU shows is replayed from its recording. A fault leaves none.
        if known["verdict"] == "mismatch":
            assert answer("diff", path.parent, "--against", "recorded")["verdict"] == "mismatch"
        assert "ptx" in known, path
        continue
    flags = ["--against", known["against"], "--target", known["target"]]
    if known["signature"].startswith("hang"):
        flags += ["--compile-timeout", 10]
    result = answer("diff", path.parent, *flags)
    assert result["verdict"] == known["verdict"], (path, result)
    assert result.get("pass") == known.get("pass"), (path, result)
    # Releases word a failure differently. Stack frames follow where a process can be traced.
    if version("triton") == known["triton"] or known["verdict"] == "mismatch":
        assert result["signature"].startswith(known["signature"]), (path, result)
    replayed += 1
assert replayed >= 30, replayed
