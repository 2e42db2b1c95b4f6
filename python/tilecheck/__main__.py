"""`python -m tilecheck`: runs a script or a module with tilecheck enabled."""

from __future__ import annotations

import argparse
import importlib.util
import os
import runpy
import sys
import traceback

from ._errors import Error
from ._session import enable
from ._settings import FLAGS

EXIT_CODES = {"mismatch": 1, "crash": 1, "error": 2, "undefined": 3, "inconclusive": 4}


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m tilecheck",
        usage="%(prog)s [FLAG...] (SCRIPT | -m MODULE) [ARGUMENT...]",
        description="Runs a Triton script on the CPU, and checks its kernels. "
        "The command `tilecheck` works on IR and cases.",
        allow_abbrev=False,
    )
    for flag, form in FLAGS.items():
        parser.add_argument(f"--{flag}", **form)
    parser.add_argument("-m", action="store_true", help="run a module and not a script")
    parser.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def is_plumbing(path: str) -> bool:
    """Whether a frame lies on the way from here to the script, or from a launch to its kernel."""
    folders = [os.path.dirname(__file__)]
    if triton := sys.modules.get("triton"):
        folders.append(os.path.join(triton.__path__[0], "runtime"))
    return path in (runpy.__file__, "<frozen runpy>") or any(
        path.startswith(folder + os.sep) for folder in folders
    )


def show(error: Error) -> None:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not is_plumbing(frame.filename)]
    sys.stdout.flush()
    sys.stderr.writelines(report.format())


def main() -> int:
    parser = make_parser()
    keywords = vars(parser.parse_args())
    is_module, words = keywords.pop("m"), keywords.pop("words")
    words = words[1:] if words[:1] == ["--"] else words
    if not words:
        parser.error("name a script, or a module after -m")
    if not is_module and not os.path.exists(words[0]):
        parser.error(f"there is no script {words[0]!r}")
    if is_module and importlib.util.find_spec(words[0].partition(".")[0]) is None:
        parser.error(f"there is no module {words[0]!r}")
    try:
        enable(**keywords)
    except Error as error:
        parser.error(str(error))

    sys.argv = words
    try:
        if is_module:
            runpy.run_module(words[0], run_name="__main__", alter_sys=True)
        else:
            if not getattr(sys.flags, "safe_path", False):
                sys.path[0] = os.path.dirname(os.path.realpath(words[0]))
            runpy.run_path(os.path.abspath(words[0]), run_name="__main__")
    except Error as error:
        show(error)
        return EXIT_CODES[error.verdict]
    return 0


if __name__ == "__main__":
    sys.exit(main())
