"""The top stack frames of a crash that prints too little.

MLIR catches the signal itself, and installs its handler anew for each pass. So a parent traces the
compiling process, and turns the signal into one that a handler of ours gets first. The faulting
instruction then runs again, and this time the signal goes its usual way.
"""

from __future__ import annotations

import bisect
import ctypes
import functools
import json
import mmap
import os
import signal
import struct
from pathlib import Path
from typing import NoReturn

FAULTS = (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT)
# LLVM has a handler of its own for SIGUSR1.
OUR_SIGNAL = signal.SIGRTMIN
PTRACE_TRACEME, PTRACE_CONT = 0, 7
SA_ONSTACK = 0x08000000
MOST_FRAMES = 64
libc = ctypes.CDLL(None)


class Mapping(ctypes.Structure):
    """`Dl_info`."""

    _fields_ = (
        ("file", ctypes.c_char_p),
        ("base", ctypes.c_size_t),
        ("symbol", ctypes.c_void_p * 2),
    )


def write_frames(_signal: int) -> None:
    addresses = (ctypes.c_size_t * MOST_FRAMES)()
    frames = []
    for address in addresses[: libc.backtrace(addresses, MOST_FRAMES)]:
        found = Mapping()
        if (
            libc.dladdr(ctypes.c_size_t(address), ctypes.byref(found))
            and b"triton" in Path(os.fsdecode(found.file)).name.encode()
        ):
            frames.append((os.fsdecode(found.file), address - found.base))
    Path("stack").write_text(json.dumps(frames))


HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_int)(write_frames)


@functools.cache
def handler_stack() -> ctypes.Array[ctypes.c_char]:
    """The fault may be an overflow of the usual one."""
    return ctypes.create_string_buffer(1 << 20)


def supervise(child: int) -> NoReturn:
    is_first = True
    while os.WIFSTOPPED(status := os.waitpid(child, 0)[1]):
        number = os.WSTOPSIG(status)
        if number in FAULTS and is_first:
            number, is_first = OUR_SIGNAL, False
        libc.ptrace(PTRACE_CONT, child, None, ctypes.c_size_t(number))
    if os.WIFSIGNALED(status):
        os.kill(os.getpid(), os.WTERMSIG(status))
    os._exit(os.WEXITSTATUS(status))


def watch_for_faults() -> None:
    """Returns in a new process, which leaves the file `stack` if it faults. Where tracing is
    forbidden it runs as usual."""
    if child := os.fork():
        supervise(child)
    stack = handler_stack()
    libc.sigaltstack(struct.pack("PiN", ctypes.addressof(stack), 0, len(stack)), None)
    handler = ctypes.cast(HANDLER, ctypes.c_void_p).value
    libc.sigaction(OUR_SIGNAL, struct.pack("P128xiP", handler, SA_ONSTACK, 0), None)
    libc.ptrace(PTRACE_TRACEME, 0, None, None)


@functools.cache
def functions_in(library: str) -> tuple[mmap.mmap, list[tuple[int, int, int]]]:
    """An ELF file, and for each of its functions the address, the size and where the name is."""
    with Path(library).open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    table, count = struct.unpack_from("<Q12xH", data, 40)
    sections = list(struct.iter_unpack("<4xI16xQQI20x", data[table : table + 64 * count]))
    symbol_tables, function = (2, 11), 2
    return data, sorted(
        (address, size, sections[names][1] + name)
        for kind, start, length, names in sections
        if kind in symbol_tables
        for name, info, address, size in struct.iter_unpack("<IB3xQQ", data[start : start + length])
        if info & 15 == function
    )


def name_of(library: str, address: int) -> str:
    data, functions = functions_in(library)
    index = bisect.bisect(functions, (address + 1,)) - 1
    # A return address may lie just past a function that ends in a call.
    if index < 0 or address > functions[index][0] + functions[index][1]:
        return f"{Path(library).name}+{address:#x}"
    return data[functions[index][2] : data.find(b"\0", functions[index][2])].decode()


def read_frames(path: Path) -> list[str]:
    """Mangled names, innermost first."""
    try:
        return [name_of(*frame) for frame in json.loads(path.read_text())]
    except (OSError, ValueError, struct.error):
        return []
