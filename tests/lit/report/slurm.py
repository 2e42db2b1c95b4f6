# tilecheck-slurm, against a stand-in for sbatch whose jobs this test runs as Slurm would.
# RUN: rm -rf %t && mkdir %t && env PYTHONPATH=%S/Inputs:%S/../cli/Inputs %python %s %t
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from pages import folder

AWKWARD = 'it\'s "a" $(echo no) 100%a *'
tools = folder / f"bin {AWKWARD}"
tools.mkdir()
script = shutil.copy(Path(__file__).parents[3] / "tools/slurm/tilecheck-slurm", tools)


def stand_in(name, ending):
    """A program that notes its arguments."""
    (tools / f"{name}.py").write_text(
        "import json, os, sys\n"
        "with open(sys.argv[0] + '.calls', 'a') as log:\n"
        "    print(json.dumps(sys.argv[1:]), file=log)\n"
        f"{ending}\n"
    )
    (tools / name).write_text('#!/bin/sh\nexec "$PYTHON" "$0.py" "$@"\n')
    (tools / name).chmod(0o755)


def calls(name):
    log = tools / f"{name}.py.calls"
    lines = log.read_text().splitlines() if log.exists() else []
    log.unlink(missing_ok=True)
    return [json.loads(line) for line in lines]


def run(*words, **variables):
    path = f"{tools}:{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "PYTHON": sys.executable} | variables
    return subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True, check=False)


def run_job(call, **variables):
    """Slurm runs a copy of the script, with the words that follow it."""
    copy = shutil.copy(script, folder / "slurm_script")
    return run(copy, *call[call.index(script) + 1 :], **variables)


stand_in("tilecheck", "sys.exit(int(os.environ.get('STATUS', 0)))")
stand_in("sbatch", "sys.exit(1) if os.environ.get('REFUSE') in sys.argv else print('41;cluster')")

name = f"out {AWKWARD}"
out = folder / name
flags = ["--time", "2h", "--suppress", f"known\n{AWKWARD}", "--seed", "5"]
options = ["--shards=3", "-o", name, "--comment", AWKWARD, "--shard-option", "--gres=gpu:1"]
done = run(script, *options, "--", *flags)
assert done.returncode == 0 and "job 41" in done.stdout, done
array, report = calls("sbatch")
logs = str(out).replace("%", "%%") + "/logs"
assert {"--array=0-2", "--requeue", "--gres=gpu:1", f"--output={logs}/shard-%a.log"} <= set(array)
assert "--dependency=afterany:41" in report and "--gres=gpu:1" not in report
assert all(call[call.index("--comment") + 1] == AWKWARD for call in [array, report])
assert (out / "logs").is_dir()

for index, cores in [(0, "SLURM_CPUS_PER_TASK"), (2, "SLURM_CPUS_ON_NODE")]:
    assert run_job(array, SLURM_ARRAY_TASK_ID=str(index), **{cores: "6"}).returncode == 0
    shard = ["-o", f"{out}/shard-{index}", "--shard", f"{index}/3", "--jobs", "6"]
    assert calls("tilecheck") == [["fuzz", *shard, *flags]]
run_job(report)
assert calls("tilecheck") == [["report", str(out)]]

# A finding is no failure of the job, but an error is.
assert [run_job(array, SLURM_ARRAY_TASK_ID="1", STATUS=s).returncode for s in "12"] == [0, 2]

# A seed that is drawn stays the same when the campaign is submitted again.
for _ in range(2):
    assert run(script, "--shards", "2", "-o", "drawn").returncode == 0
first, _, second, _ = calls("sbatch")
assert first == second and first[-2] == "--seed" and first[-1].isdigit(), first

(folder / "single").mkdir()
(folder / "single/campaign.json").touch()
for words, cause in [
    (["-o", "x"], "--shards and -o are needed"),
    (["-o", "x", "--shards"], "--shards needs a value"),
    (["-o", "x", "--shards", "0"], "not a number"),
    (["-o", "x", "--shards", "2", "--array=1-5"], "--array"),
    (["-o", "x", "--shards", "2", "--", "--shard", "0/2"], "--shard:"),
    (["-o", "a\\b", "--shards", "2"], "backslash"),
    (["-o", "single", "--shards", "2"], "single campaign"),
]:
    done = run(script, *words)
    assert done.returncode == 2 and cause in done.stderr and not calls("sbatch"), done
assert not (folder / "x").exists()
done = run(script, "--shards", "2", "-o", "x", TILECHECK="/no/such/program")
assert done.returncode == 2 and "tilecheck was not found" in done.stderr, done

done = run(script, "--shards", "2", "-o", "x", REFUSE="--array=0-1")
assert done.returncode == 2 and "nothing was submitted" in done.stderr, done
assert len(calls("sbatch")) == 1
done = run(script, "--shards", "2", "-o", "x", REFUSE="--dependency=afterany:41")
assert done.returncode == 2 and "job 41" in done.stdout and "tilecheck report" in done.stderr, done
