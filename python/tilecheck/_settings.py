"""What can be chosen, as keywords of `enable` and as flags."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ._errors import Error

#: The flags of `python -m tilecheck`, as argparse takes them. pytest has each with a prefix.
FLAGS: dict[str, dict[str, Any]] = {
    "strict": {"action": "store_true", "help": "make warnings errors"},
    "check-races": {
        "action": "store_const",
        "const": True,
        "help": "look for races even in large launches",
    },
    "no-check-races": {
        "action": "store_const",
        "const": False,
        "dest": "check_races",
        "help": "never look for races",
    },
    "check-nan": {"action": "store_true", "help": "stop at the op that makes a NaN or infinity"},
    "accuracy": {
        "action": "store_true",
        "help": "evaluate launches in f64 too, and name the lines that cause the errors",
    },
    "debug": {
        "action": "append",
        "nargs": "?",
        "const": "",
        "metavar": "FILE:LINE",
        "help": "open pdb in the kernel at a fault, and before this line",
    },
    "program": {
        "metavar": "X,Y,Z",
        "help": "the program that stops at a breakpoint, or `all` (default: the first to reach it)",
    },
    "origins": {
        "action": "store_const",
        "const": True,
        "help": "keep the inputs of all launches, however large, for tilecheck.origin",
    },
    "no-origins": {
        "action": "store_const",
        "const": False,
        "dest": "origins",
        "help": "keep no launch, and explain no failed comparison",
    },
    "all-configs": {
        "action": "store_true",
        "help": "run every autotuned configuration, and compare them",
    },
    "against": {
        "metavar": "{passes,emulator,gpu}",
        "help": "check the compiler at every launch",
    },
    "check-repeats": {
        "action": "store_true",
        "help": "check the compiler and the configurations on a launch that repeats another, too",
    },
    "scratch": {
        "action": "append",
        "metavar": "NAME",
        "help": "a parameter that is a workspace, which is not compared",
    },
    "target": {
        "action": "append",
        "metavar": "TARGET",
        "help": "the GPU to pose as: cuda:90 (default), hip:gfx942; further ones are checked too",
    },
    "record": {"metavar": "DIR", "help": "save the first launch of each kernel as a case"},
    "record-all": {"action": "store_true", "help": "with --record, save every launch"},
    "cpu": {"action": "store_true", "help": "with --record, interpret even if there is a GPU"},
    "benchmarks": {"action": "store_true", "help": "run the sweeps of triton.testing.perf_report"},
    "max-steps": {"type": int, "metavar": "N", "help": "the limit on one program"},
    "waivers": {
        "action": "append",
        "metavar": "FILE",
        "help": "a list of known faults and warnings to go on after",
    },
    "summary-json": {"metavar": "FILE", "help": "write the summary of the run to this file"},
}


LINE = re.compile(r"(?:(.+):)?([0-9]+)")


def with_bare_debug(words: Sequence[str], flag: str) -> list[str]:
    """Keeps the flag from taking the next word, such as a script, unless that names a line."""
    return [
        f"{flag}=" if word == flag and not LINE.fullmatch(following) else word
        for word, following in zip(words, [*words[1:], ""], strict=False)
    ]


def line_named(text: object) -> tuple[str, int]:
    """A file that is not there may be the end of a path, such as that of a library's module."""
    match = LINE.fullmatch(text) if isinstance(text, str) else None
    if not match or not match[1] or not int(match[2]):
        raise Error(f"a line to debug is written like kernel.py:12, not {text!r}")
    return os.path.realpath(match[1]) if os.path.exists(match[1]) else match[1], int(match[2])


def keyword_of(flag: str) -> str:
    return str(FLAGS[flag].get("dest", flag.replace("-", "_")))


@dataclass(frozen=True)
class Settings:
    strict: bool = False
    #: None leaves it to the size of the launch.
    check_races: bool | None = None
    check_nan: bool = False
    accuracy: bool = False
    #: Lines, where an empty one asks only for faults.
    debug: bool | str | Sequence[str] | None = False
    program: int | str | Sequence[int] | None = None
    #: None keeps the launches that are cheap to keep.
    origins: bool | None = None
    all_configs: bool = False
    against: str | None = None
    check_repeats: bool = False
    scratch: Sequence[str] | None = None
    target: str | Sequence[str] | None = None
    record: str | os.PathLike[str] | None = None
    record_all: bool = False
    cpu: bool = False
    benchmarks: bool = False
    max_steps: int | None = None
    waivers: Sequence[str | os.PathLike[str]] | None = None
    summary_json: str | os.PathLike[str] | None = None
    #: Whether a bad cell of the table is left for the summary, and raises nothing.
    keep_going: bool = False

    def __post_init__(self) -> None:
        if self.against is not None or self.target is not None:
            self.check_names()
        if isinstance(self.scratch, str):
            raise Error(f"scratch takes a list of names, such as [{self.scratch!r}]")
        if isinstance(self.waivers, str | os.PathLike):
            raise Error(f"waivers takes a list of files, such as [{os.fspath(self.waivers)!r}]")
        _ = self.debug_lines, self.program_ids
        if self.record_all and self.record is None:
            raise Error("recording every launch needs a folder: give --record DIR too")
        if self.max_steps is not None and not 0 < self.max_steps < 2**64:
            raise Error(f"the limit on steps must be positive, not {self.max_steps}")

    def check_names(self) -> None:
        # A host that only records may lack the native module.
        try:
            from . import _native
        except ImportError as problem:
            message = f"a target or `against` needs tilecheck's native module: {problem}"
            raise Error(message) from None

        if self.against is not None and not _native.takes_against(str(self.against)):
            raise Error(f"against must be passes, emulator or gpu, not {self.against!r}")
        for target in self.targets:
            try:
                _native.Target(target)
            except (_native.Refusal, TypeError):
                message = f"the target must be like cuda:90 or hip:gfx942, not {target!r}"
                raise Error(message) from None

    @functools.cached_property
    def targets(self) -> tuple[str, ...]:
        """Those that are named. The script poses as the first."""
        if isinstance(self.target, Sequence) and not isinstance(self.target, str):
            return tuple(dict.fromkeys(self.target))
        return () if self.target is None else (self.target,)

    @functools.cached_property
    def debug_lines(self) -> tuple[tuple[str, int], ...]:
        given = self.debug if isinstance(self.debug, list | tuple) else [self.debug]
        return tuple(line_named(line) for line in given if line and line is not True)

    @functools.cached_property
    def program_ids(self) -> tuple[int, int, int] | str | None:
        if self.program is None or self.program == "all":
            return self.program
        text = re.sub(r"[][()\s]", "", str(self.program)).removesuffix(",")
        if not re.fullmatch("[0-9]+(,[0-9]+){0,2}", text):
            raise Error(f"the program must be like 3, 1,2 or all, not {self.program!r}")
        x, y, z, *_ = *map(int, text.split(",")), 0, 0
        return x, y, z

    @functools.cached_property
    def makes_table(self) -> bool:
        return self.all_configs or len(self.targets) > 1

    @property
    def only_records(self) -> bool:
        """Whether nothing is asked for that needs the interpreter."""
        return self.record is not None and self == Settings(
            record=self.record,
            scratch=self.scratch,
            record_all=self.record_all,
            benchmarks=self.benchmarks,
            keep_going=self.keep_going,
            summary_json=self.summary_json,
        )
