"""`python -m tilecheck`: runs a script or a module with tilecheck enabled."""

from __future__ import annotations

import argparse
import builtins
import importlib.util
import os
import pkgutil
import shlex
import sys
import traceback
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType
from typing import Any

from ._errors import EXIT_CODES, Error
from ._reports import is_plumbing, note
from ._session import enable_for_flags, own_tally
from ._settings import FLAGS, LINE, with_bare_debug

COMMANDS = (
    "run",
    "debug",
    "diff",
    "compile",
    "reduce",
    "print",
    "gen",
    "fuzz",
    "report",
    "replay",
    "doctor",
)
IR_SUFFIXES = (".ttir", ".ttgir", ".glir", ".mlir")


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


def show(error: Error) -> None:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not is_plumbing(frame.filename)]
    sys.stdout.flush()
    sys.stderr.writelines(report.format())


def find_module(name: str) -> Any:
    """The spec of what `python -m` runs, or None. This imports the packages around it."""
    try:
        spec = None if name.startswith(".") else importlib.util.find_spec(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            return None
        raise
    is_package = spec is not None and spec.submodule_search_locations is not None
    return find_module(f"{name}.__main__") if is_package else spec


def load(name: str, is_module: bool) -> tuple[ModuleType, CodeType] | None:
    """Sets up a script as Python would. `runpy` takes `__main__` away again before `atexit`."""
    path = os.path.abspath(name)
    if is_module:
        if spec := find_module(name):
            sys.argv[0] = spec.origin
    elif archive := pkgutil.get_importer(path):
        sys.path[0] = path
        spec = archive.find_spec("__main__")
    else:
        if not getattr(sys.flags, "safe_path", False):
            sys.path[0] = os.path.dirname(os.path.realpath(path))
        module, loader = ModuleType("__main__"), SourceFileLoader("__main__", path)
        vars(module).update(__file__=path, __loader__=loader, __cached__=None)
        return module, compile(loader.get_data(path), path, "exec", dont_inherit=True)
    code = spec and spec.loader.get_code(spec.name)
    return (importlib.util.module_from_spec(spec), code) if code else None


def fault_of_script(words: list[str]) -> str | None:
    name = words[0]
    if name in COMMANDS and not (os.path.isfile(name) or os.path.isfile(f"{name}/__main__.py")):
        return f"this runs Python scripts; use the command `tilecheck {shlex.join(words)}`"
    if not os.path.exists(name):
        return f"there is no script {name!r}"
    if name.endswith(IR_SUFFIXES) or os.path.isfile(os.path.join(name, "case.json")):
        given = shlex.quote(name)
        return (
            f"{name} is not a Python script; for IR and cases use the command "
            f"`tilecheck run {given}` or `tilecheck diff {given}`"
        )
    return None


def warn_of_late_flags(words: list[str]) -> None:
    for flag in dict.fromkeys(word.partition("=")[0] for word in words[1:]):
        if flag.startswith("--") and flag[2:] in FLAGS:
            note(f"warning: {flag} goes to {words[0]}; if it is meant for tilecheck, put it first")


def main() -> int:
    parser = make_parser()
    keywords = vars(parser.parse_args(with_bare_debug(sys.argv[1:], "--debug")))
    is_module, words = keywords.pop("m"), sys.argv[len(sys.argv) - len(keywords.pop("words")) :]
    words = words[1:] if words[:1] == ["--"] else words
    lines = keywords["debug"] or []
    # `--debug script.py:12` alone also names the script, and `--debug 12 script.py` its line.
    words = words or [line[1] for line in map(LINE.fullmatch, lines) if line and line[1]][:1]
    keywords["debug"] = [f"{words[0]}:{n}" if words and n.isdigit() else n for n in lines]
    if not words and (folder := keywords["record"]):
        parser.error(f"--record took {folder!r} as its DIR; write --record DIR SCRIPT")
    if not words:
        parser.error("name a script, or a module after -m")
    if not is_module and (fault := fault_of_script(words)):
        parser.error(fault)
    try:
        enable_for_flags(keywords)
    except Error as error:
        parser.error(str(error))
    own_tally()

    warn_of_late_flags(words)
    sys.argv = list(words)
    try:
        loaded = load(words[0], is_module)
        if loaded is None:
            name = repr(words[0]) if is_module else f"'__main__' in {words[0]!r}"
            parser.error(f"there is no module {name} to run")
        module, code = loaded
        vars(module).update(__name__="__main__", __builtins__=builtins)
        sys.modules["__main__"] = module
        exec(code, vars(module))
    except Error as error:
        show(error)
        sys.last_value = error
        return EXIT_CODES[error.verdict]
    except Exception as error:
        sys.last_value = error
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename == __file__:
            frames = frames.tb_next
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
