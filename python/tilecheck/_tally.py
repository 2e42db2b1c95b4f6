"""Counts what happens in a run, in all of its processes.

A fact is a `NamedTuple` of strings, numbers, booleans and None. `count(fact)` notes one occurrence,
and `Tally.of(ItsClass)` gives how often each was noted, by any process. A new kind of fact needs
only a class with a name of its own, and a section in `_summary.py` that renders it.

Each occurrence is appended at once to a file that the processes share, so one that is killed loses
nothing. A line is the digest of a fact, which the fact itself follows the first time.
"""

from __future__ import annotations

import hashlib
import json
import os
import tempfile
from collections import Counter, defaultdict
from typing import IO, Any, NamedTuple, TypeVar

Fact = TypeVar("Fact", bound=tuple[Any, ...])


class Launched(NamedTuple):
    kernel: str


class Checked(NamedTuple):
    """A launch that the compiler was checked on."""

    verdict: str
    #: Of an agreement: the stages that were executed, and the others.
    cover: str = ""


class Repeated(NamedTuple):
    """A launch that the compiler was not checked on, since one like it has agreed."""

    kernel: str


class Recorded(NamedTuple):
    folder: str


class Tally:
    """What has been counted. It reads the file on `update`."""

    def __init__(self) -> None:
        # The file has no name, so that nothing is left however the run ends.
        self.file: IO[bytes] = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self.position = 0
        self.facts: dict[bytes, tuple[str, str, tuple[Any, ...]]] = {}
        #: By test, and then by the name of the fact's class and its fields.
        self.counts: defaultdict[str, Counter[tuple[str, tuple[Any, ...]]]] = defaultdict(Counter)

    def update(self) -> None:
        rest = b""
        while chunk := os.pread(self.file.fileno(), 1 << 20, self.position + len(rest)):
            whole, end, rest = (rest + chunk).rpartition(b"\n")
            self.position += len(whole) + len(end)
            for line, times in Counter(whole.splitlines()).items():
                digest, _, text = line.partition(b" ")
                if text:
                    test, kind, *fields = json.loads(text)
                    self.facts[digest] = test, kind, tuple(fields)
                test, kind, values = self.facts[digest]
                self.counts[test][kind, values] += times

    def of(self, kind: type[Fact], test: str | None = None) -> Counter[Fact]:
        """The facts of one kind, in the whole run or in one test."""
        found: Counter[Fact] = Counter()
        for counts in self.counts.values() if test is None else [self.counts.get(test, Counter())]:
            for (name, fields), times in counts.items():
                if name == kind.__name__:
                    found[kind(*fields)] += times
        return found


#: The descriptors of the files that this process counts in.
files: list[int] = []
#: The test that is running, as pytest names it.
test = ""
#: The lines of the facts that the files already spell out.
lines: dict[tuple[str, type, object], bytes] = {}


def count_in(descriptor: int) -> None:
    files.append(descriptor)
    lines.clear()


def count(fact: tuple[Any, ...]) -> None:
    key = test, type(fact), fact
    if line := lines.get(key):
        for file in files:
            os.write(file, line)
        return
    text = json.dumps([key[0], type(fact).__name__, *fact]).encode()
    digest = hashlib.blake2b(text, digest_size=8).hexdigest().encode()
    for file in files:
        os.write(file, b"%s %s\n" % (digest, text))
    lines[key] = digest + b"\n"
