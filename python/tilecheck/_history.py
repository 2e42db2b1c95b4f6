"""Keeps what it takes to replay the latest launches, and keeps no tensor alive."""

from __future__ import annotations

import collections
import contextlib
import functools
import sys
import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import _native
    from ._arrays import Buffer
    from ._kernel import Kernel
    from ._launch import Argument, Grid, Launch

MOST_LAUNCHES = 256
#: Unless it is asked for, a script keeps only so many launches, and a hot loop pays nothing.
FIRST_LAUNCHES = 100
#: For the copies of small inputs, of larger ones, and of those if they are asked for.
MOST_BYTES = 4 << 20, 128 << 20, 2 << 30
#: The bytes of larger inputs that a test may copy before its launches have earned more.
FIRST_CREDIT = 4 << 20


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

    def count_changes_of(self, tensor: Any) -> None:
        """A weak reference to the tensor would do, but `swap_tensors` refuses one that has any."""
        torch = sys.modules["torch"]
        if type(tensor) in (torch.Tensor, torch.nn.Parameter):
            with (
                torch._C.DisableTorchFunction(),
                torch._C._DisableTorchDispatch(),
                torch.inference_mode(False),
            ):
                self.counter = tensor.detach()
                self.counter.data = tensor.new_zeros(0)


#: An allocation, and how often PyTorch had changed its tensor in place, if that is known.
Watch = tuple[Allocation, int | None]
#: These are plain tuples for speed. `_replay` has the same fields by name.
KeptFields = tuple[str, str, int, int, int | None, int, Watch | None]
RecordFields = tuple["Kernel", "Grid", list["Argument"], Any, list[KeptFields], bool]


class History:
    def __init__(self) -> None:
        #: The oldest first.
        self.records: collections.deque[RecordFields] = collections.deque(maxlen=MOST_LAUNCHES)
        #: How many launches have begun, and how many are kept unless more are asked for.
        self.launches, self.wanted = 0, float(FIRST_LAUNCHES)
        self.launches_before_test = 0
        self.rehearsals = 0
        #: By the address of a storage, which its weak reference keeps from being used again.
        self.allocations: dict[int, Allocation] = {}

    @functools.cached_property
    def keeper(self) -> _native.Keeper:
        # A host that only records may lack the native module.
        from . import _native

        return _native.Keeper(*MOST_BYTES)

    @property
    def is_whole(self) -> bool:
        """Whether it has all launches of the script, or of the test."""
        return len(self.records) >= self.launches - self.launches_before_test

    def begin_test(self) -> None:
        self.wanted, self.launches_before_test = float("inf"), self.launches

    @contextlib.contextmanager
    def rehearsing(self) -> Iterator[None]:
        """For launches whose stores are undone."""
        self.rehearsals += 1
        try:
            yield
        finally:
            self.rehearsals -= 1

    def begin(
        self, kernel: Kernel, launch: Launch, is_asked: bool | None
    ) -> _native.Beginning | None:
        """None unless the launch, which is about to run, is to be kept."""
        if self.rehearsals:
            return None
        if self.launches == self.launches_before_test:
            self.keeper.credit = FIRST_CREDIT
        self.launches += 1
        if is_asked or (is_asked is None and self.launches <= self.wanted):
            return self.keeper.begin(
                kernel.native, launch.buffers, launch.arguments, bool(is_asked)
            )
        self.records.clear()
        return None

    def end(
        self,
        beginning: _native.Beginning,
        kernel: Kernel,
        launch: Launch,
        originals: list[Buffer],
        has_ended: bool,
    ) -> None:
        """The buffers of `launch` may be copies of `originals`."""
        kept = self.keeper.end(beginning, launch.buffers, originals, self.watch)
        self.records.append((kernel, launch.grid, launch.arguments, launch.views, kept, has_ended))

    def watch(self, buffer: Buffer, identity: int, is_written: bool) -> Watch | None:
        """For a buffer that the launch may write, or that it reads and that is not small."""
        if not identity:
            is_array = hasattr(buffer.owner, "__array_interface__")
            return (Allocation(buffer.owner), None) if is_array else None
        if (allocation := self.allocations.get(identity)) is None:
            if len(self.allocations) > MOST_LAUNCHES:
                self.allocations.clear()
            allocation = self.allocations[identity] = Allocation(buffer.owner)
        version = version_of(buffer.tensor)
        if not is_written and allocation.counter is None and version is not None:
            allocation.count_changes_of(buffer.tensor)
        return allocation, version


history = History()
