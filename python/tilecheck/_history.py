"""Keeps what it takes to replay the latest launches, and keeps no tensor alive."""

from __future__ import annotations

import collections
import contextlib
import ctypes
import mmap
import sys
import time
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._arrays import Buffer
    from ._kernel import Kernel
    from ._launch import Argument, Grid, Launch

MOST_LAUNCHES = 256
MOST_SMALL_BYTES, MOST_BYTES, MOST_BYTES_IF_ASKED = 4 << 20, 128 << 20, 2 << 30
#: Unless it is asked for, a script keeps only so many launches, and a hot loop pays nothing.
FIRST_LAUNCHES = 100
#: A buffer up to this size is always copied. Larger copies draw on a credit, in bytes, which a test
#: starts with, and which launches earn at about a tenth of the speed of copying.
SMALL_BYTES, FIRST_CREDIT, CREDIT_PER_SECOND = 4 << 10, 4 << 20, 100 << 20
#: What a kernel updates in place can be had in no other way, and may overdraw the credit.
MOST_OVERDRAFT = 16 << 20

#: A slice of this is several times quicker than a call through ctypes. It starts at address 1.
MEMORY = memoryview((ctypes.c_ubyte * (1 << 62)).from_address(1)).cast("B")


def zeros(size: int) -> mmap.mmap:
    """Pages that are never touched take no memory."""
    memory = mmap.mmap(-1, max(size, 1), mmap.MAP_PRIVATE | getattr(mmap, "MAP_NORESERVE", 0))
    with contextlib.suppress(OSError):
        memory.madvise(mmap.MADV_HUGEPAGE)
    return memory


def version_of(tensor: Any) -> int | None:
    """How often PyTorch has changed it in place, if it counts that."""
    if tensor is None:
        return None
    try:
        with sys.modules["torch"]._C.DisableTorchFunction():
            return int(tensor._version)
    except RuntimeError:
        return None


class Allocation:
    """A weak reference to the owner of a buffer."""

    __slots__ = ("counter", "reference", "storage_type")

    def __init__(self, owner: Any) -> None:
        #: An empty tensor that shares the count of in-place changes with a tensor in it.
        self.counter: Any = None
        self.storage_type = type(owner) if hasattr(owner, "_weak_ref") else None
        self.reference = owner._weak_ref() if self.storage_type else weakref.ref(owner)

    def __del__(self) -> None:
        if self.storage_type:
            self.storage_type._free_weak_ref(self.reference)

    def owner_of(self, start: int, size: int) -> Any:
        """None once that memory has been freed."""
        if not self.storage_type:
            return self.reference()
        storage = self.storage_type._new_with_weak_ptr(self.reference)
        return storage if storage is not None and 0 <= storage.data_ptr() - start < size else None

    def watch(self, tensor: Any, version: int) -> int | None:
        """Gives `version`, which is the tensor's, if `counter` will show when that changes.

        A weak reference to the tensor would do, but `swap_tensors` refuses one that has any.
        """
        if self.counter is None:
            torch = sys.modules["torch"]
            with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
                if type(tensor) not in (torch.Tensor, torch.nn.Parameter):
                    return None
                with torch.inference_mode(False):
                    self.counter = tensor.detach()
                    self.counter.data = tensor.new_zeros(0)
        return version if self.counter._version == version else None


class Ring:
    """Copies of memory, each in place of the oldest. Fresh pages would cost more than copying."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.memory = memoryview(b"")
        #: Positions count all bytes that have ever been passed.
        self.end = 0

    def add(self, start: int, size: int) -> tuple[Ring, int]:
        if not self.end:
            self.memory = memoryview(zeros(self.size))
        if (offset := self.end % self.size) + size > self.size:
            self.end, offset = self.end + self.size - offset, 0
        self.memory[offset : offset + size] = MEMORY[start - 1 : start - 1 + size]
        self.end += size
        return self, self.end - size

    def read(self, position: int, size: int) -> memoryview | None:
        offset = position % self.size
        return self.memory[offset : offset + size] if self.end - position <= self.size else None


Copy = tuple[Ring, int]
#: These are plain tuples for speed. `_replay` has the same fields by name.
KeptFields = tuple[str, str, int, int, Copy | None, int, Allocation | None, int | None]
RecordFields = tuple["Kernel", "Grid", list["Argument"], Any, list[KeptFields], bool]
#: The buffers that a launch may read, the copies of those that it may write too, and the time.
Beginning = tuple[set[int], dict[int, Copy | None], float]


class History:
    def __init__(self) -> None:
        #: The oldest first.
        self.records: collections.deque[RecordFields] = collections.deque(maxlen=MOST_LAUNCHES)
        self.small, self.large = Ring(MOST_SMALL_BYTES), Ring(MOST_BYTES)
        self.asked = Ring(MOST_BYTES_IF_ASKED)
        #: How many launches have begun, and how many are kept unless more are asked for.
        self.launches, self.wanted = 0, float(FIRST_LAUNCHES)
        self.launches_before_test = 0
        self.is_asked = False
        self.credit = float(FIRST_CREDIT)
        self.rehearsals = 0
        #: By the address of a storage, which its weak reference keeps from being used again.
        self.allocations: dict[int, Allocation] = {}

    @property
    def is_whole(self) -> bool:
        """Whether it has all launches of the script, or of the test."""
        return len(self.records) >= self.launches - self.launches_before_test

    def begin_test(self) -> None:
        self.wanted, self.credit = float("inf"), FIRST_CREDIT
        self.launches_before_test = self.launches

    @contextlib.contextmanager
    def rehearsing(self) -> Iterator[None]:
        """For launches whose stores are undone."""
        self.rehearsals += 1
        try:
            yield
        finally:
            self.rehearsals -= 1

    def add_allocation(self, owner: Any, identity: int) -> Allocation | None:
        if not identity:
            return Allocation(owner) if hasattr(owner, "__array_interface__") else None
        if len(self.allocations) > MOST_LAUNCHES:
            self.allocations.clear()
        return self.allocations.setdefault(identity, Allocation(owner))

    def copy(self, buffer: Buffer, overdraft: int = 0) -> Copy | None:
        if (size := buffer.size) <= SMALL_BYTES:
            return self.small.add(buffer.start, size)
        if self.is_asked:
            return self.asked.add(buffer.start, size) if size <= self.asked.size else None
        if self.credit < 0 or size > self.credit + overdraft or size > self.large.size // 2:
            return None
        self.credit -= size
        return self.large.add(buffer.start, size)

    def begin(
        self, kernel: Kernel, launch: Launch, written: set[int], is_asked: bool | None
    ) -> Beginning | None:
        """None unless the launch, which is about to run, is to be kept."""
        if self.rehearsals:
            return None
        self.launches += 1
        if not is_asked and (is_asked is False or self.launches > self.wanted):
            self.records.clear()
            return None
        self.is_asked = bool(is_asked)
        read = kernel.buffers_behind(kernel.read, launch)
        updated = {}
        for index in read & written:
            updated[index] = self.copy(launch.buffers[index], MOST_OVERDRAFT)
        return read, updated, time.perf_counter()

    def end(
        self,
        beginning: Beginning,
        kernel: Kernel,
        launch: Launch,
        originals: list[Buffer],
        written: set[int],
        has_ended: bool,
    ) -> None:
        """The buffers of `launch` may be copies of `originals`."""
        read, updated, start_time = beginning
        self.credit += (time.perf_counter() - start_time) * CREDIT_PER_SECOND
        kept: list[KeptFields] = []
        for index, buffer in enumerate(originals):
            copy = allocation = version = None
            if is_written := index in written:
                copy = updated.get(index)
            elif index in read:
                copy = self.copy(launch.buffers[index])
            identity = getattr(buffer.owner, "_cdata", 0)
            if is_written or (copy is None and index in read):
                allocation = self.allocations.get(identity)
                allocation = allocation or self.add_allocation(buffer.owner, identity)
                version = version_of(buffer.tensor)
                if allocation and version is not None and not is_written:
                    version = allocation.watch(buffer.tensor, version)
            name, dtype, start, size = buffer.name, buffer.dtype, buffer.start, buffer.size
            kept.append((name, dtype, start, size, copy, identity, allocation, version))
        self.records.append((kernel, launch.grid, launch.arguments, launch.views, kept, has_ended))


history = History()
