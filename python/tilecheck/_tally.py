"""Counts what happens in a run, in all of its processes.

A fact is a `NamedTuple` of strings, numbers, booleans and None. `count(fact)` notes one occurrence,
and `Tally.of(ItsClass)` gives how often each was noted, by any process. A new kind of fact needs
only a class with a name of its own, and a section in `_summary.py` that renders it.

Each occurrence is appended at once to a file that the processes share, so one that is killed loses
nothing. A line is the digest of a fact, which the fact itself follows the first time.
"""

from __future__ import annotations

import base64
import contextlib
import hashlib
import json
import os
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

Fact = TypeVar("Fact", bound=tuple[Any, ...])


class Launched(NamedTuple):
    kernel: str
    file: str = ""


class Running(NamedTuple):
    """A launch has begun or ended, in the interpreter or in the check of the compiler."""

    has_ended: bool


BEGUN, ENDED = Running(has_ended=False), Running(has_ended=True)


class Found(NamedTuple):
    """A fault or a warning."""

    #: A verdict, or `warning`.
    verdict: str
    #: What would waive it, if anything.
    check: str
    file: str
    line: int
    message: str

    def without_numbers(self) -> Found:
        """What stays the same in another launch or specialisation."""
        return self._replace(message="" if self.check else re.sub(r"-?\d+", "", self.message))


class Waived(NamedTuple):
    """A launch in which a waiver has matched."""

    origin: str
    check: str
    file: str
    line: int
    reason: str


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


class Stopped(NamedTuple):
    """A launch has reached a line of `--debug`."""

    file: str
    line: int


class Evaluated(NamedTuple):
    """A launch that was evaluated in f64 too."""

    kernel: str


class OutputAccuracy(NamedTuple):
    """What that has found in one output."""

    kernel: str
    file: str
    #: The kernel's constants.
    label: str
    output: str
    verdict: str
    error: float
    #: The line that causes most of the error, if any.
    cause: str
    text: str
    json: str
    #: Lines on the launch as a whole.
    notes: str

    @property
    def key(self) -> tuple[str, ...]:
        """What stays the same in another launch or specialisation."""
        return self.file, self.kernel, self.output, self.verdict, self.cause


class Journal(NamedTuple):
    """The file of a tally, as another process can find it."""

    path: str
    #: Tells it from a file that a later process has at that path.
    identity: tuple[int, int]
    #: The test that is running, as pytest names it.
    test: str = ""


def identity_of(file: int | str) -> tuple[int, int]:
    status = os.stat(file)
    return status.st_dev, status.st_ino


class Reader:
    """What has been counted in a journal. It reads that on `update`."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self.position = 0
        self.facts: dict[bytes, tuple[str, str, tuple[Any, ...]]] = {}
        #: By test, and then by the name of the fact's class and its fields.
        self.counts: defaultdict[str, Counter[tuple[str, tuple[Any, ...]]]] = defaultdict(Counter)

    def update(self) -> None:
        rest = b""
        while chunk := os.pread(self.descriptor, 1 << 20, self.position + len(rest)):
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


class Tally(Reader):
    """What this process and its children count from now on."""

    def __init__(self) -> None:
        # The file has no name, so that nothing is left however the run ends.
        with tempfile.TemporaryFile() as file:
            super().__init__(os.open(f"/proc/self/fd/{file.fileno()}", os.O_RDWR | os.O_APPEND))
        self.owner = os.getpid()
        #: How each test has ended. Only pytest sets it.
        self.outcomes: dict[str, str] | None = None
        #: Where the summary goes as JSON.
        self.json_path: str | os.PathLike[str] | None = None
        #: Why the run is not whole.
        self.gaps: list[str] = []

        path = f"/proc/{self.owner}/fd/{self.descriptor}"
        journals[self.descriptor] = Journal(path, identity_of(self.descriptor))
        lines.clear()

    def close(self) -> None:
        del journals[self.descriptor]
        lines.clear()
        os.close(self.descriptor)


#: Where this process counts, by descriptor. A run inside another has two, its own being the last.
journals: dict[int, Journal] = {}
#: For a fact that has been spelled out during this test: each descriptor, with the line for it.
lines: dict[tuple[type, object], list[tuple[int, bytes]]] = {}


def join(given: Iterable[Any]) -> None:
    """Counts in the journals of other processes too, as far as those still run."""
    known = {journal.path: descriptor for descriptor, journal in journals.items()}
    for path, identity, test in given:
        with contextlib.suppress(OSError):
            if path not in known and identity_of(path) == tuple(identity):
                known[path] = os.open(path, os.O_WRONLY | os.O_APPEND)
        if path in known:
            journals[known[path]] = Journal(path, identity, test)
    lines.clear()


def begin_test(name: str) -> None:
    descriptor = next(reversed(journals))
    journals[descriptor] = journals[descriptor]._replace(test=name)
    lines.clear()


def count(fact: tuple[Any, ...]) -> None:
    key = type(fact), fact
    if (known := lines.get(key)) is not None:
        for descriptor, line in known:
            os.write(descriptor, line)
        return
    known = []
    for descriptor, journal in journals.items():
        text = json.dumps([journal.test, type(fact).__name__, *fact]).encode()
        digest = base64.b85encode(hashlib.blake2b(text, digest_size=8).digest())
        os.write(descriptor, b"%s %s\n" % (digest, text))
        known.append((descriptor, digest + b"\n"))
    lines[key] = known
