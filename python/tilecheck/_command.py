"""The `tilecheck` command of an installed package."""

import os
import signal
import sys

PROGRAM = os.path.join(os.path.dirname(__file__), "bin", "tilecheck")


def environment() -> dict[str, str]:
    """The command looks for Triton in this Python, unless it is told of another."""
    python = os.environ.get("TILECHECK_PYTHON") or sys.executable
    return {**os.environ, "TILECHECK_PYTHON": python}


def main() -> None:
    # Python ignores this signal, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(PROGRAM, ["tilecheck", *sys.argv[1:]], environment())
