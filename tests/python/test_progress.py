"""Long work says on a terminal which step it is in, and says nothing anywhere else."""

import os
import pty
import re
import select
import subprocess
import sys
import textwrap

import pytest

from tilecheck import _command

CLEAR = "\r\x1b[K"
#: Its last program never ends, so no machine is too fast for these tests.
ENDLESS = """
tt.func public @spin() {
  %id = tt.get_program_id x : i32
  %last = arith.constant 2 : i32
  %goesOn = arith.cmpi eq, %id, %last : i32
  scf.while : () -> () { scf.condition(%goesOn) } do { scf.yield }
  tt.return
}
"""
#: An alarm ends the launch some time after its progress is due.
LAUNCH = f"""
import signal, tilecheck

def test_launch():
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, SECONDS)
    try:
        tilecheck.run({ENDLESS!r}, 3, [], max_steps=10**18)
    except KeyboardInterrupt:
        print("stopped")

if __name__ == "__main__":
    test_launch()
"""
CHECKED = """
import torch, triton, triton.language as tl

@triton.jit
def double(x):
    i = tl.arange(0, 64)
    tl.store(x + i, 2 * tl.load(x + i))

double[(1,)](torch.randn(64, device="cuda"))
print("checked")
"""


@pytest.fixture
def on_terminal(tmp_path):
    def run(*words, script="", until=None, **variables):
        """All that the terminal is sent, or as much as the pattern `until` needs."""
        (tmp_path / "script.py").write_text(textwrap.dedent(script))
        ours, theirs = pty.openpty()
        variables = {**os.environ, "TILECHECK_SESSION": "", "TERM": "xterm", **variables}
        streams = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
        shown = ""
        with subprocess.Popen(words, cwd=tmp_path, env=variables, **streams) as process:
            os.close(theirs)
            try:
                while not (until and re.search(until, shown)) and len(shown) < 20_000:
                    assert select.select([ours], [], [], 120)[0], shown
                    shown += os.read(ours, 4096).decode()
            except OSError:
                pass  # The process has closed its end.
            finally:
                process.kill()
                os.close(ours)
        return shown

    return run


@pytest.mark.parametrize(
    ("verb", "step"),
    [(["run"], "interpreting"), (["diff", "spin.ttir"], "finding the legal results")],
)
def test_a_command(verb, step, on_terminal, tmp_path):
    (tmp_path / "spin.ttir").write_text(ENDLESS)
    line = rf"\r\x1b\[K\[\d+ s\] {step}: [0-2] of 3 programs"
    words = [*verb, "spin.ttir", "--grid", "3", "--max-steps", str(10**18)]
    assert re.search(line, on_terminal(_command.PROGRAM, *words, until=line))


def test_the_answer_starts_a_line_of_its_own(on_terminal, tmp_path):
    (tmp_path / "spin.ttir").write_text(ENDLESS)
    shown = on_terminal(_command.PROGRAM, "run", "spin.ttir", "--grid", "2")
    assert "ok: 2 programs finished" in shown.rpartition(CLEAR)[2]


def test_a_plain_launch(on_terminal):
    line = r"\[\d+ s\] tilecheck: spin: [0-2] of 3 programs"
    script = LAUNCH.replace("SECONDS", "100")
    assert re.search(line, on_terminal(sys.executable, "script.py", script=script, until=line))


def test_a_check_of_the_compiler_leaves_a_clean_line(on_terminal, tmp_path):
    # The worker is the one Python here that is run with -c.
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(
        "import sys, time\ntime.sleep(1.5 if '-c' in sys.orig_argv else 0)\n"
    )
    paths = os.pathsep.join([str(tmp_path / "site"), os.environ.get("PYTHONPATH", "")])
    words = [sys.executable, "-m", "tilecheck", "--against", "passes", "script.py"]
    shown = on_terminal(*words, script=CHECKED, PYTHONPATH=paths)
    assert "] tilecheck: double: starting Triton" in shown
    assert shown.rpartition(CLEAR)[2].startswith("checked\r\n")


@pytest.mark.parametrize("way", ["pipe", "dumb", "--capture=fd", "--capture=sys"])
def test_elsewhere_nothing_is_shown(way, on_terminal, python):
    script = LAUNCH.replace("SECONDS", "1")
    if way == "pipe":
        done = python(script, "script.py")
        shown = done.stdout + done.stderr
    elif way == "dumb":
        shown = on_terminal(sys.executable, "script.py", script=script, TERM="dumb")
    else:
        shown = on_terminal(sys.executable, "-m", "pytest", "-rP", way, "script.py", script=script)
    assert "stopped" in shown
    assert "programs" not in shown
