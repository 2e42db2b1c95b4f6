"""Known faults and warnings, each named by its check and its line, that a launch goes on after."""

from __future__ import annotations

import contextlib
import functools
import io
import json
import linecache
import os
import re
import tokenize
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

from ._errors import Error

COMMENT = re.compile(r"#\s*tilecheck:\s*(waive.*)")
WAIVE = re.compile(r"waive\[([^\]]*)\](.*)")
ENTRY = re.compile(r"(.+?):(\d+)(?::\d+)?:?\s+(waive.*)")
FORM = "waive[CHECK] REASON"


class Waiver(NamedTuple):
    #: The file and the line where it is written.
    origin: str
    #: A whole path, or the last parts of one.
    file: str
    line: int
    check: str
    reason: str

    def covers(self, check: str, path: str, line: int) -> bool:
        if (check, line) != (self.check, self.line):
            return False
        if os.path.isabs(self.file):
            return os.path.realpath(path) == os.path.realpath(self.file)
        parts = PurePath(self.file).parts
        return PurePath(os.path.abspath(path)).parts[-len(parts) :] == parts


def parse(text: str, origin: str, path: str, line: int) -> list[Waiver]:
    # A host that only records may lack the native module.
    from ._native import CHECKS

    found = WAIVE.match(text)
    if not found:
        raise Error(f"{origin}: a waiver is written `{FORM}`; the checks are {', '.join(CHECKS)}")
    checks = dict.fromkeys(name.strip() for name in found[1].split(","))
    for check in checks:
        if check not in CHECKS:
            raise Error(f"{origin}: there is no check {check!r}; there are {', '.join(CHECKS)}")
    return [Waiver(origin, path, line, check, found[2].strip()) for check in checks]


def read_file(path: str) -> list[Waiver]:
    try:
        contents = Path(path).read_bytes()
        text = contents.decode(json.detect_encoding(contents))
    except OSError as problem:
        raise Error(f"{path}: cannot read the waivers: {problem.strerror}") from None
    except UnicodeDecodeError:
        raise Error(f"{path}: cannot read the waivers: the file is not UTF-8") from None
    waivers = []
    for number, words in enumerate(map(str.strip, io.StringIO(text, newline=None)), 1):
        if not words or words.startswith("#"):
            continue
        entry = ENTRY.fullmatch(words)
        if not entry or int(entry[2]) == 0:
            raise Error(f"{path}:{number}: expected `FILE:LINE: {FORM}`, but found {words!r}")
        source = entry[1].replace("\\", "/")
        if source.startswith(("./", "../")):
            source = os.path.join(os.path.dirname(path), source)
        waivers += parse(entry[3], f"{path}:{number}", os.path.normpath(source), int(entry[2]))
    return waivers


def tokens_of(text: str) -> Iterator[tokenize.TokenInfo]:
    """As far as it is Python, which a notebook's cell need not be."""
    with contextlib.suppress(SyntaxError, tokenize.TokenError):
        yield from tokenize.generate_tokens(io.StringIO(text).readline)


@functools.lru_cache(maxsize=64)
def read_comments(path: str, text: str) -> list[Waiver]:
    """A comment stands for its own line or, if it is alone there, for the next line of code."""
    comments: list[tuple[int, str]] = []
    waivers = []
    last_code = 0
    for token in tokens_of(text):
        if token.type == tokenize.COMMENT:
            if found := COMMENT.search(token.string):
                comments.append((token.start[0], found[1]))
        elif token.string.strip() or token.type == tokenize.ENDMARKER:
            last_code = token.start[0]
        while comments and comments[0][0] <= last_code:
            number, words = comments.pop(0)
            waivers += parse(words, f"{path}:{number}", path, last_code)
    return waivers


def in_sources(paths: Iterable[str]) -> list[Waiver]:
    texts = {path: "".join(linecache.getlines(path)) for path in paths}
    return [
        waiver
        for path, text in texts.items()
        if COMMENT.search(text)
        for waiver in read_comments(path, text)
    ]
