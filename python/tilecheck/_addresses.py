"""Lets a kernel follow the addresses that it gets as numbers, such as a table of `data_ptr()`s.

The interpreter has addresses of its own. So for a kernel that makes pointers of integers, each
64-bit number that is an address within a known tensor is translated, in a copy.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy

from . import _native
from ._arrays import Buffer, allocation_from
from ._launch import Address, Launch, add_buffer, index_of


def words_of(buffer: Buffer) -> Any:
    count = buffer.size // 8 if buffer.dtype in ("I64", "U64") else 0
    return numpy.frombuffer(buffer.memory() if count else b"", numpy.int64, count)


def within(words: Any, start: int, size: int) -> Any:
    return (words >= start) & (words < start + size)


class Translation:
    def __init__(self, launch: Launch) -> None:
        self.original = [replace(buffer) for buffer in launch.buffers]
        numbers = [a for a in launch.arguments if type(a) is int and 0 < a < 2**63]
        self.add_reachable([numpy.array(numbers, numpy.int64), *map(words_of, self.original)])
        #: For each buffer: its start, its size, and its start in the interpreter.
        self.places = [(b.start, b.size, _native.base_of(i)) for i, b in enumerate(self.original)]
        self.is_needed = False

        buffers = [self.translated(buffer) for buffer in self.original]
        arguments = list(launch.arguments)
        for position, argument in enumerate(arguments):
            if isinstance(argument, Address):
                old = launch.buffers[argument.buffer]
                index = index_of(self.original, old) if old.size else self.original.index(old)
                offset = argument.offset + old.start - self.original[index].start
                arguments[position] = argument._replace(buffer=index, offset=offset)
            elif type(argument) is int:
                for start, size, base in self.places:
                    if 0 <= argument - start < size:
                        arguments[position] = argument - start + base
                        self.is_needed = True
        self.launch = Launch(
            launch.grid, buffers, arguments, print=launch.print, stops=launch.stops
        )

    def add_reachable(self, pending: list[Any]) -> None:
        """`pending` has numbers. The allocations that they lie in may hold further addresses."""
        seen = set()
        while pending:
            words = numpy.unique(pending.pop())
            words = words[words > 0]
            while len(words) and (buffer := allocation_from(int(words[0]))):
                end = words.searchsorted(buffer.start + buffer.size)
                if buffer.start not in seen and end > words.searchsorted(buffer.start):
                    seen.add(buffer.start)
                    pending.append(words_of(buffer))
                    add_buffer(self.original, replace(buffer))
                words = words[end:]

    def translated(self, buffer: Buffer) -> Buffer:
        words, copy = words_of(buffer), buffer
        for start, size, base in self.places if len(words) else ():
            if (hits := within(words, start, size)).any():
                copy = buffer.copy() if copy is buffer else copy
                words_of(copy)[hits] += base - start
                self.is_needed = True
        return copy

    def finish(self, stored: list[bool]) -> None:
        """Gives what the kernel has stored back to Python, with Python's addresses."""
        for buffer, used, was_stored in zip(
            self.original, self.launch.buffers, stored, strict=True
        ):
            if not was_stored or buffer.is_read_only:
                continue
            words = words_of(used)
            moves = [(within(words, base, size), start - base) for start, size, base in self.places]
            for hits, distance in moves if len(words) else ():
                words[hits] += distance
            if used is not buffer:
                buffer.write(used.read())
