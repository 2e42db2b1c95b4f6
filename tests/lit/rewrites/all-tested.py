# Each rewrite in the reducer's table has a test here, NAME.ttir or NAME.WHAT.ttir.
# RUN: %try-rewrite | %python %s
import sys
from pathlib import Path

rewrites = set(sys.stdin.read().split())
tested = {
    path.name.split(".")[0]
    for path in Path(__file__).parent.glob("*.ttir")
    if "%try-rewrite %s" in path.read_text()
}
assert rewrites == tested, f"no test: {rewrites - tested}; no such rewrite: {tested - rewrites}"
