"""Keeps what it takes to replay the latest launches, and keeps no tensor alive."""

from __future__ import annotations

import collections
import contextlib
import ctypes
import sys
import time
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._arrays import Buffer
    from ._kernel import Kernel
    from ._launch import Argument, Grid, Launch

MOST_LAUNCHES = 1024
MOST_BYTES, MOST_BYTES_IF_ASKED = 128 << 20, 2 << 30
#: Unless it is asked for, a script keeps only so many launches, and a hot loop pays nothing.
FIRST_LAUNCHES = 100
#: A buffer up to this size is always copied. Larger copies draw on a credit, in bytes, which a test
#: starts with, and which launches earn at about a tenth of the speed of copying.
SMALL_BYTES, FIRST_CREDIT, CREDIT_PER_SECOND = 4 << 10, 4 << 20, 100 << 20
#: What a kernel updates in place can be had in no other way, and may overdraw the credit.
MOST_OVERDRAFT = 16 << 20

#: A slice of this is several times quicker than a call through ctypes. It starts at address 1.
MEMORY = memoryview((ctypes.c_ubyte * (1 << 62)).from_address(1)).cast("B")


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
        return version if version_of(self.counter) == version else None


#: These are plain tuples for speed. `_origin` has the same fields by name.
KeptFields = tuple[str, str, int, int, bytes | None, int, Allocation | None, int | None]
RecordFields = tuple["Kernel", "Grid", list["Argument"], Any, list[KeptFields], bool, int]
#: The buffers that a launch may read, the copies of those that it may write too, and the time.
Beginning = tuple[set[int], dict[int, bytes | None], float]


class History:
    def __init__(self) -> None:
        #: The oldest first.
        self.records: collections.deque[RecordFields] = collections.deque()
        self.size = 0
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

    def copy(self, buffer: Buffer, taken: int, overdraft: int = 0) -> bytes | None:
        """`taken` counts the bytes that this launch's other copies have."""
        if (size := buffer.size) > SMALL_BYTES:
            if self.is_asked:
                if taken + size > MOST_BYTES_IF_ASKED:
                    return None
            elif self.credit < 0 or size > self.credit + overdraft or taken + size > MOST_BYTES:
                return None
            self.credit -= size
        return MEMORY[buffer.start - 1 : buffer.start - 1 + size].tobytes() if size else b""

    def begin(
        self, kernel: Kernel, launch: Launch, written: set[int], is_asked: bool | None
    ) -> Beginning | None:
        """None unless the launch, which is about to run, is to be kept."""
        if self.rehearsals:
            return None
        self.launches += 1
        if not is_asked and (is_asked is False or self.launches > self.wanted):
            if self.records:
                self.records.clear()
                self.size = 0
            return None
        self.is_asked = bool(is_asked)
        read, taken = kernel.buffers_behind(kernel.read, launch), 0
        updated: dict[int, bytes | None] = {}
        for index in read & written:
            updated[index] = self.copy(launch.buffers[index], taken, MOST_OVERDRAFT)
            taken += len(updated[index] or b"")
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
        taken = sum(len(each or b"") for each in updated.values()) if updated else 0
        kept: list[KeptFields] = []
        for index, buffer in enumerate(originals):
            contents = allocation = version = None
            if is_written := index in written:
                contents = updated.get(index)
            elif index in read and (contents := self.copy(launch.buffers[index], taken)):
                taken += buffer.size
            identity = getattr(buffer.owner, "_cdata", 0)
            if is_written or (contents is None and index in read):
                allocation = self.allocations.get(identity)
                allocation = allocation or self.add_allocation(buffer.owner, identity)
                version = version_of(buffer.tensor)
                if allocation and version is not None and not is_written:
                    version = allocation.watch(buffer.tensor, version)
            name, dtype, start, size = buffer.name, buffer.dtype, buffer.start, buffer.size
            kept.append((name, dtype, start, size, contents, identity, allocation, version))

        records = self.records
        records.append(
            (kernel, launch.grid, launch.arguments, launch.views, kept, has_ended, taken)
        )
        self.size += taken
        limit = MOST_BYTES_IF_ASKED if self.is_asked else MOST_BYTES
        while self.size > limit or len(records) > MOST_LAUNCHES:
            self.size -= records.popleft()[-1]


history = History()
