"""Tells which launches repeat one another, so that a costly check is made on only one of them."""

from __future__ import annotations

import functools
import hashlib
import re
from collections import Counter

from ._arrays import Buffer, width_of
from ._case import Source
from ._kernel import Kernel
from ._launch import SPECIALISED_ALIGNMENT, Address, Launch
from ._settings import Settings

#: A comparison of scalar floats, or their conversion to an integer.
SCALAR_FLOAT_DECIDES = re.compile(r"arith\.(?:cmpf|fpto[su]i) [^:\n]*: b?f\d+ ")
LOAD_OF_INTEGERS = re.compile(r"tt\.load .*!tt\.ptr<(?:tensor<[\dx]+)?i(\d+)>")


@functools.lru_cache(maxsize=1024)
def floats_decide(text: str) -> bool:
    """Whether a float argument may choose a branch or an index."""
    return bool(SCALAR_FLOAT_DECIDES.search(text))


@functools.lru_cache(maxsize=1024)
def integer_loads(text: str) -> Counter[int]:
    """How many loads there are for each width in bytes."""
    return Counter(map(width_of, LOAD_OF_INTEGERS.findall(text)))


def integer_inputs(kernel: Kernel, source: Source, launch: Launch) -> list[Buffer]:
    """Those that are only read, and those that seem to be updated in place: the kernel has more
    loads of their width than read-only buffers. What an output holds beforehand is often junk."""
    integers = {i: b for i, b in enumerate(launch.buffers) if b.size and "F" not in b.dtype}
    writable = kernel.writable(launch)
    read_only = Counter(width_of(b.dtype) for i, b in integers.items() if i not in writable)
    spare = integer_loads(source.text) - read_only
    return [b for i, b in integers.items() if i not in writable or width_of(b.dtype) in spare]


def identity_of(kernel: Kernel, source: Source, launch: Launch, settings: Settings) -> bytes:
    """What a launch shares with those that repeat it: all but its floats and its addresses.

    A check of the compiler tries other float tensors by itself, but never other integers. Of an
    address, its alignment counts, and its distance from others in its buffer.
    """
    firsts: dict[int, int] = {}
    arguments: list[object] = []
    for argument in launch.arguments:
        if isinstance(argument, Address):
            distance = argument.offset - firsts.setdefault(argument.buffer, argument.offset)
            arguments.append(
                (
                    argument._replace(offset=distance, view=None),
                    argument.offset % SPECIALISED_ALIGNMENT,
                )
            )
        elif isinstance(argument, float) and not floats_decide(source.text):
            # A factor of zero hides all that it multiplies.
            arguments.append((float, argument == 0))
        else:
            arguments.append(argument)
    buffers = [(buffer.name, buffer.dtype, buffer.size) for buffer in launch.buffers]
    digest = hashlib.sha256(source.digest)
    digest.update(repr((settings, launch.grid, buffers, arguments, launch.waived)).encode())
    for buffer in integer_inputs(kernel, source, launch):
        digest.update(buffer.memory())
    return digest.digest()


def is_uniform(buffer: Buffer) -> bool:
    """Whether all its elements are the same, as the zeros or ones of a warm-up are."""
    contents, width = buffer.read(), width_of(buffer.dtype)
    return contents.startswith(memoryview(contents)[width:])
