# The pinned Triton still has each bug under corpus/findings, and each is blamed as it was.
# RUN: env PYTHONPATH=%S/../cli/Inputs %python %s %corpus
import json
import sys
from pathlib import Path

from harness import answer

findings = sorted(Path(sys.argv[1]).glob("findings/*/finding.json"))
assert findings
for path in findings:
    result = answer("diff", path.parent, "--against", "passes")
    known = json.loads(path.read_text())
    # Stack frames follow where the system lets a process be traced.
    assert result["signature"].startswith(known.pop("signature", "")), (path, result)
    assert known.items() <= result.items(), (path, result)
