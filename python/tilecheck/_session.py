"""`tilecheck.enable`, and the settings that it leaves in force."""

from __future__ import annotations

import atexit
import importlib
import importlib.util
import os
import sys
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from . import _children, _tally
from ._children import Handover
from ._errors import Error
from ._imports import Patch, when_imported
from ._settings import Settings
from ._summary import summarize, write_json
from ._table import Cell, deferred_in, exit_code_of
from ._tally import Tally
from ._waivers import Waiver, read_file

settings = Settings()
#: `cpu` or `gpu`, once tilecheck is enabled.
device: str | None = None
#: Those of the files that the settings name.
waivers: list[Waiver] = []
#: None in a child, which counts in its parent's.
tally: Tally | None = None
#: Whether the traceback of a fault is to have the kernel's variables, as for pytest's `--pdb`.
keeps_variables = False
#: The parent's settings, until `enable` is first called in a child.
inherited: dict[str, Any] = {}


def has_gpu() -> bool:
    if importlib.util.find_spec("torch") is None:
        return False
    return bool(importlib.import_module("torch").cuda.is_available())


def with_whole_paths(given: Settings) -> Settings:
    """A script may change its folder, and a child may start in another."""
    return replace(
        given,
        debug=[f"{file}:{line}" for file, line in given.debug_lines] or bool(given.debug),
        record=None if given.record is None else os.path.abspath(given.record),
        waivers=[os.path.abspath(path) for path in given.waivers or ()] or None,
        summary_json=None if given.summary_json is None else os.path.abspath(given.summary_json),
    )


def installer(module: str) -> Patch:
    return lambda _: importlib.import_module(module, __package__).install()


def refuse_tritons_interpreter() -> None:
    """Under it a script would pass unchecked."""
    os.environ.pop("TRITON_INTERPRET", None)


def hand_over() -> None:
    """Tells the children that start from now on how things stand."""
    keywords = {field.name: getattr(settings, field.name) for field in fields(settings)}
    _children.hand_over(Handover(keywords, str(device), list(_tally.journals.values())))


def own_tally() -> Tally:
    """Has this process give a summary at its exit, even if it is a child."""
    global tally
    if tally is None or tally.owner != os.getpid():
        tally = Tally()
        atexit.register(finish, tally)
        declare_waivers()
        hand_over()
    return tally


def declare_waivers() -> None:
    for waiver in waivers:
        _tally.count(waiver)


def finish(ended: Tally) -> None:
    # A forked child has this handler too, and pytest has given the summary itself.
    if ended.owner != os.getpid() or ended.outcomes is not None:
        return
    # Its own handler, which waits for its children, may be due only after this one.
    if multiprocessing := sys.modules.get("multiprocessing.util"):
        multiprocessing._exit_function()
    summary = summarize(ended, settings)
    for line in summary.lines:
        print(f"tilecheck: {line}", file=sys.stderr)
    if bad := deferred_in(ended.of(Cell)):
        exit_with(exit_code_of(bad[0]))
    if ended.json_path is not None:
        # The traceback has said so on the terminal.
        if hasattr(sys, "last_value"):
            ended.gaps.append("the script ended with an exception")
        write_json(ended.json_path, summarize(ended, settings).fields)


def exit_with(status: int) -> None:
    """Replaces the status of a process that is ending, once Python has closed its files."""
    ctypes = importlib.import_module("ctypes")
    libc = ctypes.CDLL(None)
    libc["__cxa_atexit"](libc["_exit"], ctypes.c_void_p(status), None)


def start(new: Settings, parent: Handover | None) -> None:
    global device
    is_on_gpu = new.only_records and (parent.device == "gpu" if parent else has_gpu())
    device = "gpu" if is_on_gpu else "cpu"
    when_imported("subprocess", _children.cover_subprocess)
    when_imported("multiprocessing.process", _children.cover_multiprocessing)
    if device == "gpu":
        when_imported("triton", installer("._triton.recorder"))
    else:
        when_imported("torch", installer("._torch.runtime"))
        when_imported("torch._dynamo", installer("._torch.compiling"))
        when_imported("triton", installer("._triton.driver"), refuse_tritons_interpreter)
        importlib.import_module("._libraries", __package__).install()
    when_imported("torch._inductor.runtime.triton_heuristics", installer("._triton.inductor"))


def apply(new: Settings, parent: Handover | None = None) -> None:
    global settings, waivers
    waivers = [waiver for path in new.waivers or () for waiver in read_file(os.fspath(path))]
    settings = new
    if parent:
        _tally.join(parent.journals)
    if device is None:
        start(new, parent)
    if not _tally.journals:
        own_tally()
    declare_waivers()
    hand_over()


def follow(parent: Handover) -> None:
    global inherited
    if parent.device == "cpu":
        # Another Python may find the package, and be unable to load this.
        importlib.import_module("._native", __package__)
    inherited = parent.settings
    apply(Settings(**inherited), parent)


def join_parent() -> bool:
    """Takes up the session of the parent, if there is one and this process has none."""
    if device is not None or not (parent := _children.received()):
        return False
    follow(parent)
    return True


def enable(
    *,
    strict: bool = False,
    check_races: bool | None = None,
    check_nan: bool = False,
    accuracy: bool = False,
    debug: bool | str | Sequence[str] = False,
    program: int | str | Sequence[int] | None = None,
    origins: bool | None = None,
    all_configs: bool = False,
    against: str | None = None,
    check_repeats: bool = False,
    scratch: Sequence[str] | None = None,
    target: str | Sequence[str] | None = None,
    record: str | os.PathLike[str] | None = None,
    record_all: bool = False,
    cpu: bool = False,
    benchmarks: bool = False,
    max_steps: int | None = None,
    waivers: Sequence[str | os.PathLike[str]] | None = None,
    summary_json: str | os.PathLike[str] | None = None,
    keep_going: bool = False,
) -> None:
    """From now on, Triton's kernels run in the interpreter and PyTorch has a CUDA device.

    The keywords are the flags of `python -m tilecheck`. A later call replaces all the settings,
    but cannot change the first target. In a child process, the first call adds to the parent's.
    """
    given = dict(locals())
    global inherited
    parent = _children.received() if device is None else None
    base = parent.settings if parent else inherited
    changes = {name: value for name, value in given.items() if value != getattr(Settings, name)}
    new = with_whole_paths(Settings(**{**base, **changes}))
    if device is not None:
        if (
            new.targets
            and new.targets[0] != importlib.import_module("._gpu", __package__).target().name
        ):
            raise Error("the target cannot change once tilecheck is enabled")
        if device == "gpu" and not new.only_records:
            raise Error("this process is recording on a GPU, and cannot check kernels as well")
        new = replace(
            new,
            target=new.target or settings.target,
            summary_json=new.summary_json or settings.summary_json,
        )
    if new.record is not None:
        try:
            os.makedirs(new.record, exist_ok=True)
        except OSError as problem:
            raise Error(f"{record}: cannot record here: {problem.strerror}") from None
    # A run that is killed must not leave the file of an earlier one.
    new_json = new.summary_json not in (None, settings.summary_json, base.get("summary_json"))
    if new.summary_json and new_json:
        write_json(new.summary_json, {"complete": False, "gaps": ["the run has not ended"]})
    apply(new, parent)
    inherited = {}
    if new_json:
        own_tally().json_path = new.summary_json


def enable_for_flags(keywords: dict[str, Any]) -> None:
    """A table that the command line asks for is filled to the end."""
    keywords = {**keywords, "debug": keywords["debug"] or False}
    enable(**keywords, keep_going=Settings(**keywords).makes_table)
