# However a campaign is stopped, the same command finishes it, and counts each seed once.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t %corpus
import contextlib
import json
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

from campaigns import bugs, checked, command, folder, poke, record_of, run, wait_until

cases = [bugs / "amd-buffer-exchange", poke("fine"), poke("outside", index=8)]
out = folder / "out"
temporaries = folder / "tmp"
temporaries.mkdir()
marked = {**os.environ, "TMPDIR": str(temporaries)}


def is_any_process_left():
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"TMPDIR={temporaries}".encode() in (process / "environ").read_bytes():
                return True
    return False


def with_triton_limit(blocks):
    """An environment in which Triton has its own limit on the size of a file."""
    python = folder / "python"
    python.write_text(f'#!/bin/bash\nulimit -f {blocks}\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    return {**os.environ, "TILECHECK_PYTHON": str(python)}


def started(condition):
    process = subprocess.Popen(command("out", 10**9, cases), env=marked, stdout=subprocess.PIPE)
    try:
        wait_until(lambda: (out / "campaign.json").exists() and condition(record_of("out")))
    except BaseException:
        process.kill()
        raise
    return process


process = started(lambda record: record["findings"])
second = run(command("out", 1, cases))
process.kill()
process.wait()
assert second["verdict"] == "error" and "another campaign is running" in second["message"]
wait_until(lambda: not is_any_process_left())
assert not list(temporaries.iterdir())

(out / ".tilecheck-1-1").write_text("half")
before = record_of("out")["totals"]["programs"]
process = started(lambda record: record["totals"]["programs"] > before)
process.send_signal(signal.SIGTERM)
result = json.loads(process.communicate()[0])
assert result["interrupted"] and process.returncode == 1
assert result["totals"] == record_of("out")["totals"]
wait_until(lambda: not is_any_process_left())

# No file may grow as large as the record.
count = 3 * (record_of("out")["progress"]["started"] // 3 + 1)
kept = (out / "campaign.json").read_bytes()
result = run(
    command("out", count, cases),
    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(kept) - 100, -1)),
    env=with_triton_limit("unlimited"),
)
assert result["verdict"] == "error" and "free some space" in result["message"], result
assert (out / "campaign.json").read_bytes() == kept

run(command("out", count, cases))
record = checked("out")
assert record["totals"]["verdicts"] == dict.fromkeys(("agree", "crash", "undefined"), count // 3)
assert [finding["reduced"] for finding in record["findings"]] == [True]

# A program is not blamed, or counted, when it is Triton that has no room for its files.
large = [bugs / "accumulator-reset-in-last-trip"]
result = run(command("cramped", 1, large, jobs=1), env=with_triton_limit(64))
assert result["verdict"] == "error" and "$TMPDIR" in result["message"], result
assert record_of("cramped")["totals"]["programs"] == 0
